# These functions fit a smooth curve of one predictor, beside a formula's fixed and random effects.
#
# mgcv would take minutes over thousands of random intercepts. So lme4 estimates their variances,
# beside an unpenalised spline, and mgcv gets rows from which they have been taken out.

CURVE_POINTS <- 60

# Return a matrix of the same shape as `columns`, whose cross-products are those of generalised least
# squares under a mixed model's random effects. A linear fit depends on its rows only through these.
decorrelate <- function(columns, mixed_model) {
  root_weights <- sqrt(weights(mixed_model))
  columns <- columns * root_weights
  random_design <- lme4::getME(mixed_model, "A") %*% Matrix::Diagonal(x = root_weights)
  system <- Matrix::tcrossprod(random_design) + Matrix::Diagonal(nrow(random_design))
  effects <- as.matrix(Matrix::solve(system, random_design %*% columns))
  remainder <- columns - as.matrix(Matrix::crossprod(random_design, effects))
  decomposition <- qr(rbind(remainder, effects), LAPACK = TRUE)
  root <- qr.R(decomposition)[, order(decomposition$pivot)]
  rbind(root, matrix(0, nrow(columns) - nrow(root), ncol(columns)))
}

# Fit the fixed effects with `smooth_terms` by mgcv. `mixed_model` is NULL without random effects.
fit_gam <- function(fixed_formula, smooth_terms, data, mixed_model) {
  formula <- as.formula(paste(fixed_formula, "+", smooth_terms), environment())
  setup <- mgcv::gam(formula, data = data, weights = weight, fit = FALSE)
  if (!is.null(mixed_model)) {
    columns <- decorrelate(cbind(setup$y, setup$X), mixed_model)
    setup$y <- columns[, 1]
    setup$X[] <- columns[, -1]
    setup$w[] <- 1
  }
  mgcv::gam(G = setup, method = "REML")
}

# Return the curve with its 95% band, up to the 99th percentile, with other predictors at their means.
curve_of <- function(model, data, along) {
  ends <- quantile(data[[along]], c(0, 0.99))
  grid <- list2DF(lapply(data, function(column) rep(mean(column), CURVE_POINTS)))
  grid[[along]] <- seq(ends[1], ends[2], length.out = CURVE_POINTS)
  prediction <- predict(model, grid, se.fit = TRUE)
  estimate <- c(prediction$fit)
  margin <- qnorm(0.975) * c(prediction$se.fit)
  list(x = grid[[along]], estimate = estimate, ci_low = estimate - margin, ci_high = estimate + margin)
}

# Return the tests and the curve of a smooth of the column `along`, or after an error only a `message`.
fit_smooth <- function(formula, columns, along) {
  data <- list2DF(columns)
  here <- environment()
  outcome <- capture_conditions({
    basis_size <- min(10, length(unique(data[[along]])) - 1)
    fixed_formula <- deparse1(reformulas::nobars(as.formula(formula)))
    mixed_model <- NULL
    if (grepl("|", formula, fixed = TRUE)) {
      with_spline <- as.formula(sprintf("%s + ns(%s, df = %d)", formula, along, basis_size - 1), here)
      mixed_model <- lme4::lmer(with_spline, data, weights = weight)
    }
    curve_term <- sprintf("s(%s, k = %d)", along, basis_size)
    model <- fit_gam(fixed_formula, curve_term, data, mixed_model)
    # A second fit parts the curve into a line and what bends, and so tests whether anything does.
    line_and_bend_terms <- sprintf("%s + s(%s, m = c(2, 0), k = %d)", along, along, basis_size)
    line_and_bend <- fit_gam(fixed_formula, line_and_bend_terms, data, mixed_model)
    curve <- curve_of(model, data, along)
    smooth_test <- summary(model)$s.table
    list(
      n = nrow(data),
      edf = smooth_test[1, "edf"],
      p = smooth_test[1, "p-value"],
      p_nonlinear = summary(line_and_bend)$s.table[1, "p-value"],
      converged = model$converged,
      curve = curve
    )
  })
  c(outcome$value, list(message = paste(outcome$messages, collapse = "; ")))
}
