# Lower the degrees of freedom where a few seeds supply much of an estimate's variance. With three
# seeds, Satterthwaite's would give up to 8% of false effects. The critical t becomes the mean of
# the seeds' own and the items' own, weighted by their shares of the variance (Cochran and Cox).
# `weights` has a row for each row of `table`, which gives that estimate from the coefficients.
with_few_seeds <- function(table, model, weights = diag(length(lme4::fixef(model)))) {
  if (!inherits(model, "lmerMod")) return(table)
  critical_t <- critical_t_with_seeds(model, weights, table$se)
  for (row in which(critical_t > qt(0.975, table$df))) {
    excess <- function(inverse_df) qt(0.975, 1 / inverse_df) - critical_t[row]
    df <- 1 / uniroot(excess, c(0, 4), tol = 1e-10)$root
    margin <- critical_t[row] * table$se[row]
    table$df[row] <- df
    table$p[row] <- 2 * pt(-abs(table$t[row]), df)
    table$ci_low[row] <- table$estimate[row] - margin
    table$ci_high[row] <- table$estimate[row] + margin
  }
  table
}

# Return that critical t for each row of `weights`, given the estimates' standard errors.
critical_t_with_seeds <- function(model, weights, se) {
  design <- model.matrix(model)
  factors <- lme4::getME(model, "flist")
  groupings <- names(lme4::getME(model, "cnms"))
  grouping_of_effect <- rep(groupings, diff(lme4::getME(model, "Gp")))
  row_weights <- design %*% solve(crossprod(design), t(weights))
  # This is the variance that each random effect adds to each estimate.
  variances <- as.matrix(lme4::getME(model, "A") %*% row_weights * sigma(model))^2
  item_df <- if ("item" %in% groupings) nlevels(factors$item) - 1 else nrow(design) - ncol(design)
  critical_t <- rep(qt(0.975, item_df), nrow(weights))
  for (grouping in intersect(groupings, c("model", "seed", "corpus:seed"))) {
    first_row_of_level <- match(factors[[grouping]], factors[[grouping]])
    is_between_levels <- colSums(abs(design - design[first_row_of_level, , drop = FALSE])) < 1e-9
    # One corpus's seeds may differ more than another's, so they lend each other no freedom.
    corpus_count <- max(1, nlevels(model.frame(model)$corpus))
    seed_df <- max(1, (nlevels(factors[[grouping]]) - sum(is_between_levels)) / corpus_count)
    share <- pmin(1, colSums(variances[grouping_of_effect == grouping, , drop = FALSE]) / se^2)
    critical_t <- critical_t + share * (qt(0.975, seed_df) - qt(0.975, item_df))
  }
  critical_t
}
