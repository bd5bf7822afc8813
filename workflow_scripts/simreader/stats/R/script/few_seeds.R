# Lowers the degrees of freedom where a few seeds supply much of an estimate's variance. With three
# seeds, Satterthwaite's would give up to 8% of false effects. The critical t becomes the mean of
# the seeds' own and the items' own, weighted by their shares of the variance (Cochran and Cox).
# `weights` has a row for each row of `table`, which gives that estimate from the coefficients.
with_few_seeds <- function(table, model, weights = diag(length(lme4::fixef(model)))) {
  if (!inherits(model, "lmerMod")) return(table)
  design <- model.matrix(model)
  factors <- lme4::getME(model, "flist")
  groups <- names(lme4::getME(model, "cnms"))
  owners <- rep(groups, diff(lme4::getME(model, "Gp")))
  row_weights <- design %*% solve(crossprod(design), t(weights))
  variances <- as.matrix(lme4::getME(model, "A") %*% row_weights * sigma(model))^2
  rest <- if ("item" %in% groups) nlevels(factors$item) - 1 else nrow(design) - ncol(design)
  critical <- rep(qt(0.975, rest), nrow(weights))
  for (group in intersect(groups, c("model", "seed", "corpus:seed"))) {
    first <- match(factors[[group]], factors[[group]])
    between <- colSums(abs(design - design[first, , drop = FALSE])) < 1e-9
    # One corpus's seeds may differ more than another's, so they lend each other no freedom.
    corpora <- max(1, nlevels(model.frame(model)$corpus))
    own <- max(1, (nlevels(factors[[group]]) - sum(between)) / corpora)
    share <- pmin(1, colSums(variances[owners == group, , drop = FALSE]) / table$se^2)
    critical <- critical + share * (qt(0.975, own) - qt(0.975, rest))
  }
  for (row in which(critical > qt(0.975, table$df))) {
    df <- 1 / uniroot(function(x) qt(0.975, 1 / x) - critical[row], c(0, 4), tol = 1e-10)$root
    table$df[row] <- df
    table$p[row] <- 2 * pt(-abs(table$t[row]), df)
    table$ci_low[row] <- table$estimate[row] - critical[row] * table$se[row]
    table$ci_high[row] <- table$estimate[row] + critical[row] * table$se[row]
  }
  table
}
