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
