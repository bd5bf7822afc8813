# These functions keep a mixed model as a few numbers, and rebuild it without a search.
# The fields are those of `Optimum` in stats/optima.py.

# Return the numbers from which a model can be rebuilt. Only a mixed model has any, and of a
# generalised one only the fixed effects are kept.
optimum_of <- function(model) {
  if (is(model, "glmerMod")) {
    return(list(
      coefficient_names = names(lme4::fixef(model)),
      parameters = unname(lme4::fixef(model)),
      parameter_covariance = as.numeric(vcov(model)),
      jacobians = numeric()
    ))
  }
  if (!is(model, "lmerModLmerTest")) return(list())
  list(
    coefficient_names = names(lme4::fixef(model)),
    parameters = as.numeric(lme4::getME(model, "par")),
    parameter_covariance = as.numeric(model@vcov_varpar),
    jacobians = as.numeric(unlist(model@Jac_list))
  )
}

# Return lme4's model at the variance parameters in `start`, as if a search had ended there.
lmer_without_search <- function(formula, data, reml, start) {
  no_search <- lme4::lmerControl(optimizer = NULL, calc.derivs = FALSE)
  model <- lme4::lmer(formula, data, reml, no_search, start = start)
  model@optinfo$conv$opt <- 0
  model
}

# Return what lmerTest::lmer returned when it found this optimum.
restore_model <- function(formula, data, reml, optimum) {
  model <- lmer_without_search(formula, data, reml, list(par = optimum$parameters))
  restored <- as(model, "lmerModLmerTest")
  # lme4 keeps the structure of a term such as diag() in attributes, which as() leaves behind.
  for (name in c("reCovs", "upper")) attr(restored, name) <- attr(model, name)
  restored@sigma <- sigma(model)
  restored@vcov_beta <- as.matrix(vcov(model))
  coefficient_count <- nrow(restored@vcov_beta)
  jacobians <- matrix(optimum$jacobians, coefficient_count^2) # a column for each parameter
  restored@Jac_list <- lapply(seq_len(ncol(jacobians)), function(parameter) {
    matrix(jacobians[, parameter], coefficient_count)
  })
  restored@vcov_varpar <- matrix(optimum$parameter_covariance, ncol(jacobians))
  restored
}
