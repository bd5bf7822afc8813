# Fit a generalised mixed model by glmer, with results that do not depend on the response's unit.
#
# For times, glmer's search and its standard errors both depend on the unit. So the response is
# divided by its mean, and the fixed effects, their errors and the likelihood are turned back. The
# model's random effects and fitted values stay in that unit, which is its attribute `unit`.
fit_generalised <- function(formula, data, family, optimiser) {
  if (family$family %in% c("binomial", "poisson")) {
    return(lme4::glmer(formula, data, family, control_for(optimiser, lme4::glmerControl)))
  }
  response <- eval(formula[[2]], data, environment(formula))
  unit <- mean(abs(response), na.rm = TRUE)
  # Under the log link another unit moves the intercept, so without one the unit is part of the model.
  design <- model.matrix(reformulas::nobars(formula), data)
  if (family$link == "log" && !spans_intercept(design)) unit <- 1
  power_of_unit <- c(identity = 1, log = 0, inverse = -1, "1/mu^2" = -2)[[family$link]]
  stretch <- unit^power_of_unit

  data$.response <- response / unit
  formula[[2]] <- quote(.response)
  # An offset is on the link's scale, and must change its unit too.
  scaled_offset <- function(values) values / stretch
  environment(formula) <- list2env(list(offset = scaled_offset), parent = environment(formula))
  control <- control_for(optimiser, lme4::glmerControl, calc.derivs = FALSE)
  model <- lme4::glmer(formula, data, family, control)
  covariance <- checked_covariance(model) * stretch^2

  design <- model.matrix(model)
  shift <- if (family$link == "log") log(unit) * qr.coef(qr(design), rep(1, nrow(design))) else 0
  model@beta <- unname(model@beta * stretch + shift)
  model@devcomp$cmp[["dev"]] <- model@devcomp$cmp[["dev"]] + 2 * nobs(model) * log(unit)
  # vcov() inverts the Hessian, and then drops the variance parameters, which come first.
  curvature <- 2 * chol2inv(chol(covariance))
  placeholder <- diag(curvature[1, 1], length(model@theta))
  model@optinfo$derivs <- list(Hessian = as.matrix(Matrix::bdiag(placeholder, curvature)))
  attr(model, "unit") <- unit
  model
}

# Say whether some sum of a design's columns is constant.
spans_intercept <- function(design) {
  all(abs(qr.resid(qr(design), rep(1, nrow(design)))) <= 1e-8)
}

# Return the covariance of the fixed effects, and warn if the model is not at its optimum.
#
# Both come from the deviance around the estimates. glmer would take steps of 0.0001, over which its
# own rounding can make errors many times too small. These steps are a quarter of a standard error.
checked_covariance <- function(model) {
  deviance_at <- lme4::getME(model, "devfun")
  fixed <- model@beta
  theta <- head(model@optinfo$val, -length(fixed))
  on.exit(deviance_at(c(theta, fixed))) # Each call also changes the model's fitted values.
  rough_errors <- sigma(model) * backsolve(lme4::getME(model, "RX"), diag(length(fixed)))
  deviance_after <- function(step) deviance_at(c(theta, fixed + rough_errors %*% step))

  no_step <- 0 * fixed
  steps <- diag(0.25, length(fixed))
  curvature <- optimHess(no_step, deviance_after, control = list(ndeps = diag(steps)))
  inverse <- chol2inv(chol(curvature))
  slope <- apply(steps, 1, function(step) (deviance_after(step) - deviance_after(-step)) / 0.5)
  # The deviance could fall by a step of Newton's method, or by a small change of one variance.
  possible_fall <- sum(slope * inverse %*% slope) / 2
  deviance_here <- deviance_after(no_step)
  for (place in seq_along(theta)) {
    for (ratio in c(0.95, 1.05)) {
      nearby <- replace(theta, place, theta[place] * ratio)
      possible_fall <- max(possible_fall, deviance_here - deviance_at(c(nearby, fixed)))
    }
  }
  if (possible_fall > 0.01) {
    warning(sprintf("Model failed to converge: the deviance is %.2g lower nearby", possible_fall))
  }
  2 * rough_errors %*% inverse %*% t(rough_errors)
}
