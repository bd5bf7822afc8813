# Both models are fitted by maximum likelihood. The smaller one lacks this fixed effect alone.
likelihood_ratio <- function(model, term) {
  smaller <- update(formula(model), paste(". ~ . -", term))
  likelihood <- function(formula) {
    if (inherits(model, c("glm", "glmerMod"))) return(logLik(update(model, formula)))
    if (inherits(model, "lm")) return(logLik(lm(formula, rows)))
    fits <- list(lmer(formula, rows, REML = FALSE))
    # On a boundary the default optimiser can stop short without a warning.
    if (isSingular(fits[[1]]) || length(fits[[1]]@optinfo$conv$lme4$messages)) {
      fits[[2]] <- lmer(formula, rows, REML = FALSE, control = lmerControl("bobyqa"))
    }
    logLik(fits[[which.max(sapply(fits, logLik))]])
  }
  both <- list(likelihood(formula(model)), likelihood(smaller))
  chisq <- max(0, 2 * (both[[1]] - both[[2]]))
  df <- attr(both[[1]], "df") - attr(both[[2]], "df")
  data.frame(term = term, chisq = chisq, chisq_df = df, chisq_p = pchisq(chisq, df, lower.tail = FALSE))
}
