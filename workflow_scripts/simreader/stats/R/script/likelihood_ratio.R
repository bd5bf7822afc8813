# Both models are fitted by maximum likelihood. The smaller one lacks this fixed effect alone.
likelihood_ratio <- function(term, model, formula) {
  likelihood <- function(formula) {
    if (inherits(model, "glmerMod")) {
      return(logLik(fit_generalised(formula, rows, family(model), model@optinfo$optimizer)))
    }
    if (inherits(model, "glm")) return(logLik(glm(formula, family(model), rows)))
    if (inherits(model, "lm")) return(logLik(lm(formula, rows)))
    fits <- list(lmer(formula, rows, REML = FALSE, control = control_for("nloptwrap")))
    # On a boundary the default optimiser can stop short without a warning.
    if (isSingular(fits[[1]]) || length(fits[[1]]@optinfo$conv$lme4$messages)) {
      fits[[2]] <- lmer(formula, rows, REML = FALSE, control = control_for("bobyqa"))
    }
    logLik(fits[[which.max(sapply(fits, logLik))]])
  }
  both <- list(likelihood(formula), likelihood(update(formula, paste(". ~ . -", term))))
  chisq <- max(0, 2 * (both[[1]] - both[[2]]))
  df <- attr(both[[1]], "df") - attr(both[[2]], "df")
  data.frame(term = term, chisq = chisq, chisq_df = df, chisq_p = pchisq(chisq, df, lower.tail = FALSE))
}
