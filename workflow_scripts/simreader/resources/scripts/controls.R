# Settings for one of lme4's optimisers. Left to itself, lme4 would not check convergence from
# 10,000 rows or 10 variance parameters on.
control_for <- function(optimiser, make = lme4::lmerControl, ...) {
  limit <- if (optimiser %in% c("bobyqa", "Nelder_Mead")) list(maxfun = 2e5) else list()
  make(optimiser, optCtrl = limit, check.conv.nobsmax = Inf, check.conv.nparmax = Inf, ...)
}
