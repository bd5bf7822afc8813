# Keeps a linear mixed model as a few numbers, and rebuilds it from those without a search.
# The fields are those of `Optimum` in stats/optima.py.

optimum_of <- function(model) {
  if (!is(model, "lmerModLmerTest")) return(list())
  list(
    parameters = as.numeric(lme4::getME(model, "par")),
    parameter_covariance = as.numeric(model@vcov_varpar),
    jacobians = as.numeric(unlist(model@Jac_list))
  )
}

# What lmerTest::lmer returned when it found this optimum.
restore_model <- function(formula, data, reml, optimum) {
  no_search <- lme4::lmerControl(optimizer = NULL, calc.derivs = FALSE)
  model <- lme4::lmer(formula, data, reml, no_search, start = list(par = optimum$parameters))
  model@optinfo$conv$opt <- 0
  restored <- as(model, "lmerModLmerTest")
  # lme4 keeps the structure of a term such as diag() in attributes, which as() leaves behind.
  for (name in c("reCovs", "upper")) attr(restored, name) <- attr(model, name)
  restored@sigma <- sigma(model)
  restored@vcov_beta <- as.matrix(vcov(model))
  size <- nrow(restored@vcov_beta)
  jacobians <- matrix(optimum$jacobians, size^2)
  restored@Jac_list <- lapply(seq_len(ncol(jacobians)), function(k) matrix(jacobians[, k], size))
  restored@vcov_varpar <- matrix(optimum$parameter_covariance, ncol(jacobians))
  restored
}
