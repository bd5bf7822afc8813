# Return the mean of each term over the fits of a group's seeds.
pool_seeds <- function(fits) {
  coefficients <- do.call(rbind, fits)
  # The columns before `estimate` say what a row is of.
  what <- do.call(paste, coefficients[seq_len(match("estimate", names(coefficients)) - 1)])
  by_term <- split(coefficients, factor(what, unique(what)))
  do.call(rbind, lapply(by_term, pool_term))
}

# Return the mean of one term, given its row for each seed. All seeds read the same items, so its
# variance is a typical fit's own, and that of the mean over seeds.
pool_term <- function(seeds) {
  if (nrow(seeds) == 1) return(seeds)
  what <- seeds[1, seq_len(match("estimate", names(seeds)) - 1), drop = FALSE]
  variances <- c(mean(seeds$se^2), var(seeds$estimate) / nrow(seeds))
  data.frame(what, with_interval(mean(seeds$estimate), variances, c(min(seeds$df), nrow(seeds) - 1)))
}

# Return the mean of a column over the items or texts in `unit` and over seeds, which both vary.
# Both variances hold the cells' own noise, so that is taken out of the second, as far as it goes.
mean_over_units <- function(rows, value, unit, seed) {
  cells <- tapply(rows[[value]], rows[c(unit, seed)], mean)
  if (nrow(cells) < 2) return(data.frame(estimate = mean(cells)))
  variances <- var(rowMeans(cells)) / nrow(cells)
  if (ncol(cells) > 1) {
    residuals <- cells - outer(rowMeans(cells), colMeans(cells), "+") + mean(cells)
    noise <- sum(residuals^2) / prod(dim(cells) - 1) / length(cells)
    variances[2] <- max(0, var(colMeans(cells)) / ncol(cells) - noise)
  }
  with_interval(mean(cells), variances, (dim(cells) - 1)[seq_along(variances)])
}

# Return an estimate with its test and interval, given its independent variances and their degrees
# of freedom. Its critical t is the weighted mean of the variances' own (Cochran and Cox).
with_interval <- function(estimate, variances, dfs) {
  se <- sqrt(sum(variances))
  if (!isTRUE(se > 0)) {
    return(data.frame(estimate = estimate, se = NA, df = NA, t = NA, p = NA, ci_low = NA, ci_high = NA))
  }
  critical_t <- weighted.mean(qt(0.975, dfs), variances)
  excess <- function(inverse_df) qt(0.975, 1 / inverse_df) - critical_t
  df <- 1 / uniroot(excess, c(0, 2), tol = 1e-10)$root
  data.frame(
    estimate = estimate,
    se = se,
    df = df,
    t = estimate / se,
    p = 2 * pt(-abs(estimate / se), df),
    ci_low = estimate - critical_t * se,
    ci_high = estimate + critical_t * se
  )
}

# Return the mean of the seeds' shares. Their mean exact interval is widened by that over seeds.
pool_shares <- function(fits) {
  seeds <- do.call(rbind, fits)
  share <- mean(seeds$estimate)
  margin_over_seeds <- 0
  if (nrow(seeds) > 1) {
    margin_over_seeds <- qt(0.975, nrow(seeds) - 1) * sd(seeds$estimate) / sqrt(nrow(seeds))
  }
  margin_below <- sqrt((share - mean(seeds$ci_low))^2 + margin_over_seeds^2)
  margin_above <- sqrt((mean(seeds$ci_high) - share)^2 + margin_over_seeds^2)
  # The test is that of a normal distribution with the same 95% limit on the side of chance.
  chance <- mean(seeds$chance)
  z <- qnorm(0.975) * (share - chance) / if (share > chance) margin_below else margin_above
  data.frame(
    estimate = share,
    p = if (nrow(seeds) == 1) seeds$p else 2 * pnorm(-abs(z)),
    ci_low = max(0, share - margin_below),
    ci_high = min(1, share + margin_above)
  )
}
