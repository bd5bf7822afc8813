# The mean of each term over the fits of a group's seeds. All seeds read the same items, so its
# variance is a typical fit's own, and that of the mean over seeds. Its critical t is the weighted
# mean of the two variances' own (Cochran and Cox).
pool_seeds <- function(fits) {
  fits <- do.call(rbind, fits)
  do.call(rbind, lapply(split(fits, factor(fits$term, unique(fits$term))), function(rows) {
    if (nrow(rows) == 1) return(rows)
    variances <- c(mean(rows$se^2), var(rows$estimate) / nrow(rows))
    critical <- weighted.mean(qt(0.975, c(min(rows$df), nrow(rows) - 1)), variances)
    df <- 1 / uniroot(function(x) qt(0.975, 1 / x) - critical, c(0, 2), tol = 1e-10)$root
    estimate <- mean(rows$estimate)
    se <- sqrt(sum(variances))
    data.frame(
      term = rows$term[1], estimate, se, df, t = estimate / se, p = 2 * pt(-abs(estimate / se), df),
      ci_low = estimate - critical * se, ci_high = estimate + critical * se
    )
  }))
}

# The same for shares: the mean exact interval is widened by that over seeds, on each side.
pool_shares <- function(fits) {
  rows <- do.call(rbind, fits)
  share <- mean(rows$estimate)
  between <- if (nrow(rows) > 1) qt(0.975, nrow(rows) - 1) * sd(rows$estimate) / sqrt(nrow(rows)) else 0
  data.frame(
    estimate = share,
    ci_low = max(0, share - sqrt((share - mean(rows$ci_low))^2 + between^2)),
    ci_high = min(1, share + sqrt((mean(rows$ci_high) - share)^2 + between^2))
  )
}
