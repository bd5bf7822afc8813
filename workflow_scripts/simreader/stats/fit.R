# Evaluates to the function that fits one model. The formula has passed study/formula.py.
suppressPackageStartupMessages(library(lmerTest))

function(formula, columns, reml) {
  data <- list2DF(columns)
  formula <- as.formula(formula)
  said <- character()
  hear <- function(condition) said <<- c(said, trimws(conditionMessage(condition)))

  fit <- function() {
    is_mixed <- any(c("|", "||") %in% all.names(formula))
    model <- if (is_mixed) lmerTest::lmer(formula, data, REML = reml) else lm(formula, data)
    table <- coef(summary(model))
    df <- if (is_mixed) table[, "df"] else rep(df.residual(model), nrow(table))
    if (!is_mixed && anyNA(coef(model))) {
      said <<- c(said, "the model is rank deficient, so some terms were dropped")
    }
    margin <- qt(0.975, df) * table[, "Std. Error"]
    likelihood <- logLik(model)
    stopped_well <- !is_mixed || model@optinfo$conv$opt == 0
    list(
      term = as.character(rownames(table)),
      estimate = table[, "Estimate"],
      se = table[, "Std. Error"],
      df = as.numeric(df),
      t = table[, "t value"],
      p = table[, "Pr(>|t|)"],
      ci_low = table[, "Estimate"] - margin,
      ci_high = table[, "Estimate"] + margin,
      n = nobs(model),
      log_likelihood = as.numeric(likelihood),
      parameters = as.integer(attr(likelihood, "df")),
      converged = stopped_well && !any(grepl("converge|unidentifiable|scaled gradient", said)),
      singular = is_mixed && lme4::isSingular(model)
    )
  }

  result <- tryCatch(
    withCallingHandlers(
      fit(),
      warning = function(w) { hear(w); invokeRestart("muffleWarning") },
      message = function(m) { hear(m); invokeRestart("muffleMessage") }
    ),
    error = function(e) { hear(e); list() }
  )
  c(result, list(message = paste(unique(said), collapse = "; ")))
}
