# Evaluates to the function that fits one model. The formula has passed study/formula.py.
suppressPackageStartupMessages(library(lmerTest))

coefficient_table <- function(model) {
  table <- coef(summary(model))
  df <- if (is(model, "merMod")) table[, "df"] else rep(df.residual(model), nrow(table))
  margin <- qt(0.975, df) * table[, "Std. Error"]
  list(
    term = as.character(rownames(table)),
    estimate = table[, "Estimate"],
    se = table[, "Std. Error"],
    df = as.numeric(df),
    t = table[, "t value"],
    p = table[, "Pr(>|t|)"],
    ci_low = table[, "Estimate"] - margin,
    ci_high = table[, "Estimate"] + margin
  )
}

# Each test leaves out one fixed effect and keeps the random ones. Both fits are by maximum likelihood.
likelihood_ratios <- function(model, formula, data, tests, coefficients) {
  chisq <- chisq_df <- rep(NA_real_, length(coefficients))
  is_mixed <- is(model, "merMod")
  design <- model.matrix(model)
  owners <- c("(Intercept)", labels(terms(model)))[attr(design, "assign") + 1]
  if (length(tests) && is_mixed && lme4::isREML(model)) model <- lme4::refitML(model)
  for (term in tests) {
    smaller <- update(formula, paste(". ~ . -", term))
    reduced <- if (is_mixed) {
      lme4::lmer(
        smaller, data, REML = FALSE, start = list(theta = model@theta),
        control = lme4::lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")
      )
    } else {
      lm(smaller, data)
    }
    lost <- attr(logLik(model), "df") - attr(logLik(reduced), "df")
    if (lost < 1) {
      warning(term, " is not a fixed effect that can be left out, so it is not tested")
      next
    }
    same <- vapply(strsplit(owners, ":"), setequal, NA, strsplit(term, ":")[[1]])
    rows <- coefficients %in% colnames(design)[same]
    chisq[rows] <- max(0, 2 * (logLik(model) - logLik(reduced)))
    chisq_df[rows] <- lost
  }
  list(chisq = chisq, chisq_df = chisq_df, chisq_p = pchisq(chisq, chisq_df, lower.tail = FALSE))
}

function(formula, columns, reml, tests) {
  data <- na.omit(list2DF(columns))
  said <- character()
  hear <- function(condition) said <<- c(said, trimws(conditionMessage(condition)))

  fit <- function(formula) {
    is_mixed <- any(c("|", "||") %in% all.names(formula))
    model <- if (is_mixed) lmerTest::lmer(formula, data, REML = reml) else lm(formula, data)
    if (!is_mixed && anyNA(coef(model))) warning("the model is rank deficient, so terms were dropped")
    table <- coefficient_table(model)
    ratios <- likelihood_ratios(model, formula, data, tests, table$term)
    stopped_well <- !is_mixed || model@optinfo$conv$opt == 0
    c(table, ratios, list(
      n = nobs(model),
      log_likelihood = as.numeric(logLik(model)),
      converged = stopped_well && !any(grepl("converge|unidentifiable|scaled gradient", said)),
      singular = is_mixed && lme4::isSingular(model)
    ))
  }

  result <- tryCatch(
    withCallingHandlers(
      fit(as.formula(formula)),
      warning = function(w) { hear(w); invokeRestart("muffleWarning") },
      message = function(m) { hear(m); invokeRestart("muffleMessage") }
    ),
    error = function(e) { hear(e); list() }
  )
  c(result, list(message = paste(unique(said), collapse = "; ")))
}
