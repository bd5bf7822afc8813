# Evaluates to a function that gives the parts of a fit from which new data can be drawn. They are
# all by row or by term, so they also hold for a design that is made of copies of these rows.
function(formula, columns, reml, optimum) {
  formula <- as.formula(formula, globalenv())
  data <- list2DF(columns)
  bars <- reformulas::findbars(formula)
  sides <- c(reformulas::nobars(formula)[[3]], lapply(bars, `[[`, 2))
  predictors <- as.character(unlist(lapply(sides, all.vars)))
  parts <- function(model, fixed, random) list(
    terms = names(fixed), fixed = unname(fixed), sigma = sigma(model), random = random,
    design = as.numeric(model.matrix(model)[, names(fixed)]), predictors = predictors,
    offset = numeric(nrow(data)) + (model.offset(model.frame(model)) %||% 0)
  )
  if (!length(bars)) {
    model <- lm(formula, data)
    return(parts(model, coef(model)[!is.na(coef(model))], list()))
  }
  model <- suppressMessages(suppressWarnings(restore_model(formula, data, reml, optimum)))
  names <- lme4::getME(model, "cnms")
  ends <- lme4::getME(model, "Gp")
  random <- lapply(seq_along(names), function(k) {
    block <- lme4::getME(model, "Z")[, (ends[k] + 1):ends[k + 1], drop = FALSE]
    width <- length(names[[k]])
    over_levels <- kronecker(rep(1, ncol(block) / width), diag(width))
    list(
      by = all.vars(str2lang(names(names)[k])), terms = names[[k]],
      covariance = as.numeric(lme4::VarCorr(model)[[k]]), design = as.numeric(block %*% over_levels)
    )
  })
  parts(model, lme4::fixef(model), random)
}
