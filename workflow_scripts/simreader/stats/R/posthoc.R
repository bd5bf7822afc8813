# These functions make contrasts and residuals of a finished fit, given its `model` and its `data`.

MOST_RESIDUALS <- 2000
EMMEANS_METHODS <- c(pairwise = "pairwise", consecutive = "consec", reference = "trt.vs.ctrl")

# Return the contrasts of the factors `of` at each level of `by`, or the `fault` that prevents them.
contrasts_of <- function(fitted, of, by, method, adjust) {
  outcome <- capture_conditions({
    check_contrasts(fitted, c(of, by), method, adjust)
    contrast_table(fitted, of, if (length(by) > 0) by, method, adjust)
  })
  outcome$value %||% list(fault = tail(outcome$messages, 1))
}

# Stop, with the reason, unless the fit allows such contrasts between these factors' levels.
check_contrasts <- function(fitted, factors, method, adjust) {
  predictors <- all.vars(reformulas::nobars(formula(fitted$model))[[3]])
  unknown <- setdiff(factors, predictors)
  if (length(unknown) > 0) stop("`", unknown[1], "` is not among the fixed effects")
  numbers <- Filter(function(name) !is.factor(fitted$data[[name]]), factors)
  if (length(numbers) > 0) stop("`", numbers[1], "` is a number. Give it `levels` to compare its values")
  if (adjust == "tukey" && method != "pairwise") stop("Tukey's adjustment is for all pairs")
}

# Return emmeans' contrasts under the names of our columns. `by` is NULL if there is no such factor.
contrast_table <- function(fitted, of, by, method, adjust) {
  # Without this limit, emmeans would give up on Satterthwaite's method from 3,000 rows on.
  means <- emmeans::emmeans(
    fitted$model, of, by, data = fitted$data, lmer.df = "satterthwaite", lmerTest.limit = Inf
  )
  differences <- emmeans::contrast(means, EMMEANS_METHODS[[method]], parens = NULL)
  # All tests are adjusted together, but Tukey's method can only go by each level of `by`.
  adjusted_by <- if (adjust == "tukey") by
  tests <- summary(differences, infer = TRUE, by = adjusted_by, adjust = adjust)
  family_count <- if (is.null(adjusted_by)) 1 else nrow(unique(tests[adjusted_by]))
  # emmeans names some columns one way for t tests, and another way for z tests.
  column_like <- function(pattern) as.numeric(tests[[grep(pattern, names(tests))[1]]])
  columns <- list(
    at = if (is.null(by)) "" else do.call(paste, c(tests[by], sep = ", ")),
    term = as.character(tests$contrast),
    estimate = tests$estimate,
    se = tests$SE,
    df = tests$df,
    t = column_like("ratio$"),
    p = tests$p.value,
    ci_low = column_like("^lower.CL$|LCL$"),
    ci_high = column_like("^upper.CL$|UCL$"),
    adjust = adjust,
    tests = nrow(tests) / family_count
  )
  lapply(columns, rep_len, nrow(tests))
}

# Return the Pearson residuals over their standard deviation, with their fitted values and normal
# quantiles. If there are many, they are thinned evenly by rank, which keeps both extremes.
residuals_of <- function(fitted) {
  model <- fitted$model
  predicted <- as.numeric(stats::fitted(model)) * (attr(model, "unit") %||% 1)
  residual <- as.numeric(residuals(model, type = "pearson"))
  row_count <- length(predicted)
  # Residuals of 0s and 1s say nothing one by one, so they are averaged in bins of the fitted value.
  is_binned <- family(model)$family == "binomial"
  if (is_binned) {
    bin_count <- min(100, ceiling(sqrt(row_count)))
    bins <- ceiling(rank(predicted, ties.method = "first") * bin_count / row_count)
    predicted <- c(tapply(predicted, bins, mean))
    residual <- c(rowsum(residual, bins)) / sqrt(tabulate(bins))
  } else {
    residual <- residual / sd(residual)
  }
  ranks <- unique(round(seq(1, length(predicted), length.out = MOST_RESIDUALS)))
  kept <- order(residual)[ranks]
  list(
    fitted = predicted[kept],
    residual = residual[kept],
    normal = qnorm(ppoints(length(predicted)))[ranks],
    binned = rep(is_binned, length(kept)),
    n = rep(row_count, length(kept))
  )
}
