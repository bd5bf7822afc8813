# Fits a generalised mixed model by glmer, with results that do not depend on the response's unit.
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
  if (family$link == "log" && any(abs(qr.resid(qr(design), rep(1, nrow(design)))) > 1e-8)) unit <- 1
  stretch <- unit^c(identity = 1, log = 0, inverse = -1, "1/mu^2" = -2)[[family$link]]

  data$.response <- response / unit
  formula[[2]] <- quote(.response)
  environment(formula) <- list2env(list(offset = function(x) x / stretch), parent = environment(formula))
  control <- control_for(optimiser, lme4::glmerControl, calc.derivs = FALSE)
  model <- lme4::glmer(formula, data, family, control)
  covariance <- checked_covariance(model) * stretch^2

  design <- model.matrix(model)
  shift <- if (family$link == "log") log(unit) * qr.coef(qr(design), rep(1, nrow(design))) else 0
  model@beta <- unname(model@beta * stretch + shift)
  model@devcomp$cmp[["dev"]] <- model@devcomp$cmp[["dev"]] + 2 * nobs(model) * log(unit)
  # vcov() inverts this, and then drops the variance parameters, which come first.
  curvature <- 2 * chol2inv(chol(covariance))
  unused <- diag(curvature[1, 1], length(model@theta))
  model@optinfo$derivs <- list(Hessian = as.matrix(Matrix::bdiag(unused, curvature)))
  attr(model, "unit") <- unit
  model
}

# Returns the covariance of the fixed effects, and warns if the model is not at its optimum.
#
# Both come from the deviance around the estimates. glmer would take steps of 0.0001, over which its
# own rounding can make errors many times too small. These steps are a quarter of a standard error.
checked_covariance <- function(model) {
  deviance_at <- lme4::getME(model, "devfun")
  fixed <- model@beta
  variances <- head(model@optinfo$val, -length(fixed))
  on.exit(deviance_at(c(variances, fixed))) # each call also changes the model's fitted values
  rough_errors <- sigma(model) * backsolve(lme4::getME(model, "RX"), diag(length(fixed)))
  moved <- function(by) deviance_at(c(variances, fixed + rough_errors %*% by))

  steps <- diag(0.25, length(fixed))
  curvature <- optimHess(0 * fixed, moved, control = list(ndeps = diag(steps)))
  inverse <- chol2inv(chol(curvature))
  slope <- apply(steps, 1, function(step) (moved(step) - moved(-step)) / 0.5)
  gain <- sum(slope * inverse %*% slope) / 2
  lowest <- moved(0 * fixed)
  for (place in seq_along(variances)) for (factor in c(0.95, 1.05)) {
    nearby <- replace(variances, place, variances[place] * factor)
    gain <- max(gain, lowest - deviance_at(c(nearby, fixed)))
  }
  if (gain > 0.01) warning(sprintf("Model failed to converge: the deviance is %.2g lower nearby", gain))
  2 * rough_errors %*% inverse %*% t(rough_errors)
}
