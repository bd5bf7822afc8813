# Return the settings for one of lme4's optimisers. Left to itself, lme4 would not check convergence
# from 10,000 rows or 10 variance parameters on.
control_for <- function(optimiser, make_control = lme4::lmerControl, ...) {
  limits <- if (optimiser %in% c("bobyqa", "Nelder_Mead")) list(maxfun = 2e5) else list()
  if (optimiser == "unbounded") optimiser <- search_unbounded
  make_control(optimiser, optCtrl = limits, check.conv.nobsmax = Inf, check.conv.nparmax = Inf, ...)
}

# Search as nloptwrap does, but without lower bounds. A variance that reaches its bound of 0 while its
# correlations have the wrong signs holds each of lme4's optimisers there, at a saddle. This search
# can pass through 0, and rights the signs afterwards.
search_unbounded <- function(par, fn, lower, upper, control) {
  if (any(is.finite(upper))) stop("cs() and ar1() need their bounds")
  best <- lme4::nloptwrap(par, fn, lower - Inf, upper, list(xtol_abs = 1e-10, ftol_abs = 1e-12))
  best$par <- with_positive_diagonal(best$par, lower)
  best
}

# Return the same covariances within lme4's `lower` bounds. Each column of a covariance's factor
# begins at its diagonal, where the bound is 0, and the column's sign makes no difference.
with_positive_diagonal <- function(theta, lower) {
  is_diagonal <- lower == 0
  column_signs <- ifelse(theta[is_diagonal] < 0, -1, 1)
  theta * column_signs[cumsum(is_diagonal)]
}

# Say whether lmerTest's numerical derivatives suit the size of a model's residuals. Its steps and its
# bound on eigenvalues are absolute, so they fail for a response that is tiny or huge.
has_usual_unit <- function(model) {
  unit <- sigma(model)
  !is.finite(unit) || unit == 0 || (unit > 1e-4 && unit < 1e4)
}

# Return a model of lmerTest's, whose degrees of freedom are right whatever its response's unit. Where
# that is unusual, they come from the same model with the residuals' standard deviation as the unit.
in_any_unit <- function(model, data) {
  if (has_usual_unit(model)) return(model)
  unit <- sigma(model)
  offset <- lme4::getME(model, "offset")
  data[rownames(model.frame(model)), ".response"] <- offset + (lme4::getME(model, "y") - offset) / unit
  formula <- formula(model)
  formula[[2]] <- quote(.response)
  no_search <- lme4::lmerControl(optimizer = NULL, calc.derivs = FALSE)
  start <- list(par = lme4::getME(model, "par"))
  rescaled <- lmerTest::lmer(formula, data, lme4::isREML(model), no_search, start = start)
  model@vcov_varpar <- rescaled@vcov_varpar
  model@Jac_list <- lapply(rescaled@Jac_list, function(jacobian) jacobian * unit^2)
  model
}
