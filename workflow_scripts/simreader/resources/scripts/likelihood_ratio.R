# Both models are fitted by maximum likelihood. The smaller one lacks this fixed effect alone.
likelihood_ratio <- function(model, term) {
  smaller <- update(formula(model), paste(". ~ . -", term))
  likelihood <- function(formula) {
    logLik(if (inherits(model, "lm")) lm(formula, rows) else update(model, formula, REML = FALSE))
  }
  both <- list(likelihood(formula(model)), likelihood(smaller))
  chisq <- max(0, 2 * (both[[1]] - both[[2]]))
  df <- attr(both[[1]], "df") - attr(both[[2]], "df")
  data.frame(term = term, chisq = chisq, chisq_df = df, chisq_p = pchisq(chisq, df, lower.tail = FALSE))
}
