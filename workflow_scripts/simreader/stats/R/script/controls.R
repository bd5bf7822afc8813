# Settings for one of lme4's optimisers. Left to itself, lme4 would not check convergence from
# 10,000 rows or 10 variance parameters on.
control_for <- function(optimiser, make = lme4::lmerControl, ...) {
  limit <- if (optimiser %in% c("bobyqa", "Nelder_Mead")) list(maxfun = 2e5) else list()
  if (optimiser == "unbounded") optimiser <- search_unbounded
  make(optimiser, optCtrl = limit, check.conv.nobsmax = Inf, check.conv.nparmax = Inf, ...)
}

# A variance that reaches its bound of 0 while its correlations have the wrong signs holds each of
# lme4's optimisers there, at a saddle. This search can pass through 0, and rights the signs afterwards.
search_unbounded <- function(par, fn, lower, upper, control) {
  if (any(is.finite(upper))) stop("cs() and ar1() need their bounds")
  best <- lme4::nloptwrap(par, fn, lower - Inf, upper, list(xtol_abs = 1e-10, ftol_abs = 1e-12))
  is_diagonal <- lower == 0 # where a column of a covariance's factor begins
  best$par <- best$par * ifelse(best$par[is_diagonal] < 0, -1, 1)[cumsum(is_diagonal)]
  best
}
