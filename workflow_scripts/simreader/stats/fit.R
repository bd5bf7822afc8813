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

fit_mixed <- function(formula, data, reml, is_large) {
  model <- if (is_large) fit_large(formula, data, reml)
  if (is.null(model)) lmerTest::lmer(formula, data, REML = reml) else model
}

reduced_deviance <- function(model, formula, data, is_large) {
  if (!is(model, "merMod")) return(-2 * logLik(lm(formula, data)))
  best <- if (is_large) optimise_large(formula, data, FALSE)
  if (!is.null(best)) return(best$deviance)
  control <- lme4::lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")
  -2 * logLik(lme4::lmer(formula, data, FALSE, control, list(theta = model@theta)))
}

# Each test leaves out one fixed effect and keeps the random ones. Both fits are by maximum likelihood.
likelihood_ratios <- function(model, formula, data, tests, coefficients, is_large) {
  chisq <- chisq_df <- rep(NA_real_, length(coefficients))
  is_mixed <- is(model, "merMod")
  design <- model.matrix(model)
  owners <- c("(Intercept)", labels(terms(model)))[attr(design, "assign") + 1]
  if (length(tests) && is_mixed && lme4::isREML(model)) model <- lme4::refitML(model)
  for (term in tests) {
    smaller <- update(formula, paste(". ~ . -", term))
    lost <- ncol(design) - qr(model.matrix(reformulas::nobars(smaller), data))$rank
    if (lost < 1) {
      warning(term, " is not a fixed effect that can be left out, so it is not tested")
      next
    }
    same <- vapply(strsplit(owners, ":"), setequal, NA, strsplit(term, ":")[[1]])
    rows <- coefficients %in% colnames(design)[same]
    chisq[rows] <- max(0, reduced_deviance(model, smaller, data, is_large) + 2 * logLik(model))
    chisq_df[rows] <- lost
  }
  list(chisq = chisq, chisq_df = chisq_df, chisq_p = pchisq(chisq, chisq_df, lower.tail = FALSE))
}

function(formula, columns, reml, tests, is_large) {
  data <- na.omit(list2DF(columns))
  said <- character()
  hear <- function(condition) said <<- c(said, trimws(conditionMessage(condition)))

  fit <- function(formula) {
    is_mixed <- any(c("|", "||") %in% all.names(formula))
    model <- if (is_mixed) fit_mixed(formula, data, reml, is_large) else lm(formula, data)
    if (!is_mixed && anyNA(coef(model))) warning("the model is rank deficient, so terms were dropped")
    table <- coefficient_table(model)
    ratios <- likelihood_ratios(model, formula, data, tests, table$term, is_large)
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
