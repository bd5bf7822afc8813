# This file fits a model and makes its tables. It ends with the list of functions that Python calls.
# Every formula has passed stats/formula.py.
suppressPackageStartupMessages({
  library(lmerTest)
  library(splines)
  library(lme4, include.only = "dummy")
})

# Return the columns of `TERM_COLUMNS` in stats/lme4.py: estimates, their tests and 95% intervals.
term_table <- function(term, estimate, se, df) {
  t <- estimate / se
  margin <- qt(0.975, df) * se
  list(
    term = as.character(term),
    estimate = estimate,
    se = se,
    df = as.numeric(df),
    t = t,
    p = 2 * pt(-abs(t), df),
    ci_low = estimate - margin,
    ci_high = estimate + margin
  )
}

# Return the table of a model's fixed effects. A Wald test has infinite degrees of freedom.
coefficient_table <- function(model) {
  coefficients <- coef(summary(model))
  if (is(model, "glmerMod") || "z value" %in% colnames(coefficients)) {
    df <- Inf
  } else if (is(model, "merMod")) {
    df <- coefficients[, "df"]
  } else {
    df <- df.residual(model)
  }
  df <- rep_len(df, nrow(coefficients))
  term_table(rownames(coefficients), coefficients[, "Estimate"], coefficients[, "Std. Error"], df)
}

# Return a formula's greatest log-likelihood. The search starts afresh, since from another model's
# optimum, which may lie on a boundary, it can stop short.
maximum_likelihood <- function(formula, data, is_large, family) {
  search <- fit_any(formula, data, reml = FALSE, is_large, family, fitter = lme4::lmer)
  if (!search$converged) warning("a model of a likelihood-ratio test did not converge")
  # On a boundary the default optimiser can stop short too, and lme4 does not check it there.
  may_be_short <- is.null(family) && search$optimiser == "nloptwrap" && lme4::isSingular(search$model)
  if (!may_be_short) return(logLik(search$model))
  second <- capture_conditions(lme4::lmer(formula, data, REML = FALSE, control = control_for("bobyqa")))$value
  max(logLik(search$model), if (!is.null(second)) logLik(second))
}

# Test each of `tests` against the model that lacks this fixed effect alone. Return a row for each of
# `coefficient_names`, which holds the test of the effect that the coefficient belongs to.
likelihood_ratios <- function(model, formula, data, tests, coefficient_names, is_large, family) {
  chisq <- rep(NA_real_, length(coefficient_names))
  chisq_df <- rep(NA_real_, length(coefficient_names))
  design <- model.matrix(model)
  term_of_column <- c("(Intercept)", labels(terms(model)))[attr(design, "assign") + 1]
  fixed_rank <- function(formula) qr(model.matrix(reformulas::nobars(formula), data))$rank

  needs_refit <- length(tests) > 0 && is(model, "lmerMod") && (lme4::isREML(model) || lme4::isSingular(model))
  full <- if (needs_refit) maximum_likelihood(formula, data, is_large, family) else logLik(model)
  for (term in tests) {
    smaller <- update(formula, paste(". ~ . -", term))
    lost_columns <- fixed_rank(formula) - fixed_rank(smaller)
    if (lost_columns < 1) {
      warning(term, " is not a fixed effect that can be left out, so it is not tested")
      next
    }
    # R may write the interaction b:a as a:b.
    is_of_term <- vapply(strsplit(term_of_column, ":"), setequal, NA, strsplit(term, ":")[[1]])
    rows <- coefficient_names %in% colnames(design)[is_of_term]
    chisq[rows] <- max(0, 2 * (full - maximum_likelihood(smaller, data, is_large, family)))
    chisq_df[rows] <- lost_columns
  }
  list(chisq = chisq, chisq_df = chisq_df, chisq_p = pchisq(chisq, chisq_df, lower.tail = FALSE))
}

# Return the data with these contrast matrices set on its factors.
with_codings <- function(data, matrices) {
  for (name in names(matrices)) {
    data[[name]] <- droplevels(data[[name]])
    contrasts(data[[name]]) <- as.matrix(list2DF(matrices[[name]]))
  }
  data
}

# Return all that Python is told of the model that a search found.
describe_search <- function(search, formula, data, tests, is_large, family, counts_seeds) {
  model <- search$model
  coefficients <- coefficient_table(model)
  if (counts_seeds) coefficients <- with_few_seeds(coefficients, model)
  ratios <- capture_conditions(likelihood_ratios(model, formula, data, tests, coefficients$term, is_large, family))
  if (is.null(ratios$value)) stop(tail(ratios$messages, 1))
  warnings <- c(
    collinearity_warning(formula, data),
    scale_warning(model, search$messages),
    dropped_terms_warning(model),
    grep("converge|not tested", ratios$messages, value = TRUE),
    separation_warning(family, coefficients)
  )
  about_model <- list(
    model_and_data = list(model = model, data = data),
    optimum = optimum_of(model),
    n = nobs(model),
    log_likelihood = as.numeric(logLik(model)),
    singular = has_random_effects(formula) && lme4::isSingular(model),
    warning = paste(warnings, collapse = "; ")
  )
  c(coefficients, ratios$value, search[c("converged", "engine", "optimiser")], about_model)
}

# Fit a model for `fit_model` in stats/lme4.py. `family` is empty, or holds a family's name and its
# link. After an error, the result has only a `message`.
fit <- function(formula, columns, reml, tests, is_large, family, matrices, counts_seeds) {
  data <- na.omit(list2DF(columns))
  outcome <- capture_conditions({
    family <- if (length(family) > 0) getExportedValue("stats", family[1])(family[2])
    data <- with_codings(data, matrices)
    formula <- as.formula(formula, globalenv())
    refuse_undefined_terms(formula, data)
    search <- fit_any(formula, data, reml, is_large, family)
    # Only the messages of the attempt that was kept are passed on.
    for (text in search$messages) message(text)
    describe_search(search, formula, data, tests, is_large, family, counts_seeds)
  })
  c(outcome$value, list(message = paste(outcome$messages, collapse = "; ")))
}

# Return the names of a formula's fixed effects.
fixed_terms <- function(formula) labels(terms(reformulas::nobars(as.formula(formula))))

# Return what a formula's fixed effects are made of, as `a` and `log(b)` for `a * log(b)`.
fixed_variables <- function(formula) {
  as.character(rownames(attr(delete.response(terms(reformulas::nobars(as.formula(formula)))), "factors")))
}

# Return the response and then the predictors without an intercept, as one flat matrix. If R cannot
# make it, return a column of NaN, and leave it to the fit to say why.
design_matrix <- function(formula, columns) {
  data <- list2DF(columns)
  outcome <- capture_conditions({
    frame <- model.frame(as.formula(formula, globalenv()), data, na.action = na.pass)
    cbind(as.numeric(model.response(frame)), model.matrix(terms(frame), frame)[, -1])
  })
  if (is.null(outcome$value)) rep(NaN, nrow(data)) else as.numeric(outcome$value)
}

# Return the columns of a design matrix as a list, under their coefficients' names.
named_design <- function(formula, columns) {
  frame <- model.frame(as.formula(formula, globalenv()), list2DF(columns), na.action = na.pass)
  design <- model.matrix(terms(frame), frame)
  design_columns <- lapply(seq_len(ncol(design)), function(place) unname(design[, place]))
  setNames(design_columns, colnames(design))
}

# Return the p-value of a number of hits against chance, and then the 95% limits of their share.
exact_binomial_test <- function(hits, trials, chance) {
  test <- binom.test(hits, trials, chance)
  c(as.numeric(test$p.value), test$conf.int)
}

list(
  fit = fit,
  fit_smooth = fit_smooth,
  exact_binomial_test = exact_binomial_test,
  contrasts_of = contrasts_of,
  residuals_of = residuals_of,
  population_of = population_of,
  restore_fit = restore_fit,
  estimates_of_saved = estimates_of_saved,
  fixed_terms = fixed_terms,
  fixed_variables = fixed_variables,
  design_matrix = design_matrix,
  named_design = named_design
)
