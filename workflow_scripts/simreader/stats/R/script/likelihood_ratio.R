# Test one fixed effect against the model that lacks it alone. Both are fitted by maximum likelihood.
likelihood_ratio <- function(term, model, formula) {
  full <- refitted_likelihood(model, formula)
  smaller <- refitted_likelihood(model, update(formula, paste(". ~ . -", term)))
  chisq <- max(0, 2 * (full - smaller))
  df <- attr(full, "df") - attr(smaller, "df")
  data.frame(term = term, chisq = chisq, chisq_df = df, chisq_p = pchisq(chisq, df, lower.tail = FALSE))
}

# Return the greatest log-likelihood of a formula, fitted to `rows` as the same kind of model.
refitted_likelihood <- function(model, formula) {
  if (inherits(model, "glmerMod")) {
    return(logLik(fit_generalised(formula, rows, family(model), model@optinfo$optimizer)))
  }
  if (inherits(model, "glm")) return(logLik(glm(formula, family(model), rows)))
  if (inherits(model, "lm")) return(logLik(lm(formula, rows)))
  fits <- list(lmer(formula, rows, REML = FALSE, control = control_for("nloptwrap")))
  # On a boundary the default optimiser can stop short without a warning.
  if (isSingular(fits[[1]]) || length(fits[[1]]@optinfo$conv$lme4$messages) > 0) {
    fits[[2]] <- lmer(formula, rows, REML = FALSE, control = control_for("bobyqa"))
  }
  logLik(fits[[which.max(sapply(fits, logLik))]])
}
