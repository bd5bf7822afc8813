# These functions ask emmeans for a mean, a slope or a difference. No answer depends on a reference
# level, a coding or a centring: levels are averaged over, and other numbers are held at their means.

# Return a table with a row for each estimate.
#
# `slopes` names numeric predictors. `compare` has, for each factor, a list of weights for its levels.
# With several of either, the estimate is their interaction, and with none it is the mean. Each level
# of `by` gets its own estimate. `as_levels` names numbers whose values count as levels do. With
# `jointly`, one F test takes the place of all the differences. `...` goes to emmeans' ref_grid.
estimates_of <- function(model, data, slopes = NULL, compare = list(), by = NULL, as_levels = NULL,
                         jointly = FALSE, counts_seeds = FALSE, ...) {
  # A slope is the difference across a small step around the predictor's mean, as in emtrends.
  steps <- lapply(data[slopes], function(column) sd(column, na.rm = TRUE) / 100)
  ends <- Map(function(column, step) mean(column, na.rm = TRUE) + c(-step, step) / 2, data[slopes], steps)
  # Without the limit, emmeans would give up on Satterthwaite's method from 3,000 rows on.
  grid <- emmeans::ref_grid(
    model, data = data, at = ends, cov.keep = as.character(as_levels), nesting = NULL,
    lmer.df = "satterthwaite", lmerTest.limit = Inf, ...
  )
  # A difference needs the same cells on both sides. A mean or a slope is over those that have data.
  cell_weights <- if (length(compare) > 0) "equal" else "flat"
  kept_apart <- c(slopes, names(compare), by)
  if (length(kept_apart) == 0) kept_apart <- "1"
  estimates <- suppressMessages(emmeans::emmeans(grid, kept_apart, weights = cell_weights))
  if (length(slopes) + length(compare) > 0) {
    estimates <- emmeans::contrast(estimates, crossed_weights(estimates, steps, compare), by = by)
  }
  if (jointly) return(joint_tests_of(estimates, by, model))

  tests <- summary(estimates, infer = TRUE, adjust = "none", type = "link")
  estimate <- tests[[attr(tests, "estName")]]
  margin <- qt(0.975, tests$df) * tests$SE
  table <- data.frame(
    lapply(tests[by], as.character) |> list2DF(nrow(tests)),
    term = as.character(tests$contrast %||% "mean"),
    estimate = estimate,
    se = tests$SE,
    df = tests$df,
    t = estimate / tests$SE,
    p = tests$p.value,
    ci_low = estimate - margin,
    ci_high = estimate + margin,
    check.names = FALSE
  )
  if (!counts_seeds) return(table)
  with_few_seeds(table, model, estimates@linfct[, !is.na(estimates@bhat), drop = FALSE])
}

# Return the weights of the cells of `means` for each combination of the slopes and the differences.
# The first predictor varies fastest, both among the cells and among the combinations.
crossed_weights <- function(means, steps, compare) {
  of_slopes <- lapply(steps, function(step) cbind(slope = c(-1, 1) / step))
  of_factors <- lapply(names(compare), function(name) {
    levels <- as.character(means@levels[[name]])
    vapply(compare[[name]], function(weights) replace(numeric(length(levels)), match(names(weights), levels), weights), numeric(length(levels)))
  })
  cross <- function(earlier, later) kronecker(later, earlier, make.dimnames = TRUE)
  weights <- Reduce(cross, c(of_slopes, of_factors))
  setNames(lapply(seq_len(ncol(weights)), function(column) unname(weights[, column])), colnames(weights))
}

# Return one F test of all the differences at each level of `by`.
joint_tests_of <- function(differences, by, model) {
  tests <- emmeans::test(differences, joint = TRUE, by = by)
  # emmeans rounds F, and takes the fewest degrees of freedom of any one difference. These are lmerTest's.
  if (inherits(model, "lmerModLmerTest") && !anyNA(differences@bhat)) {
    for (row in seq_len(nrow(tests))) {
      is_of_row <- Reduce(`&`, lapply(by, function(name) differences@grid[[name]] == tests[[name]][row]), TRUE)
      test <- lmerTest::contestMD(model, differences@linfct[is_of_row, , drop = FALSE])
      tests[row, c("F.ratio", "df1", "df2", "p.value")] <- test[c("F value", "NumDF", "DenDF", "Pr(>F)")]
    }
  }
  data.frame(
    lapply(tests[by], as.character) |> list2DF(nrow(tests)),
    term = "joint test",
    f = tests$F.ratio,
    f_df = tests$df1,
    df = tests$df2,
    p = tests$p.value,
    check.names = FALSE
  )
}
