# These functions give the parts of a fit from which new data can be drawn. The parts are all by row
# or by term, so they also hold for a design that is made of copies of these rows.

# Return the fields of `Population` in stats/power/population.py. Matrices are flat.
population_of <- function(formula, columns, reml, optimum) {
  formula <- as.formula(formula, globalenv())
  data <- list2DF(columns)
  if (has_random_effects(formula)) {
    model <- suppressMessages(suppressWarnings(restore_model(formula, data, reml, optimum)))
    fixed <- lme4::fixef(model)
    random <- lapply(seq_along(lme4::getME(model, "cnms")), random_term_of, model = model)
  } else {
    model <- lm(formula, data)
    fixed <- coef(model)[!is.na(coef(model))]
    random <- list()
  }
  list(
    terms = names(fixed),
    fixed = unname(fixed),
    sigma = sigma(model),
    random = random,
    design = as.numeric(model.matrix(model)[, names(fixed)]),
    predictors = predictors_of(formula),
    offset = numeric(nrow(data)) + (model.offset(model.frame(model)) %||% 0)
  )
}

# Return the columns on a formula's right side that stand anywhere but after a bar.
predictors_of <- function(formula) {
  fixed_part <- reformulas::nobars(formula)[[3]]
  slopes <- lapply(reformulas::findbars(formula), function(random_term) random_term[[2]])
  as.character(unlist(lapply(c(fixed_part, slopes), all.vars)))
}

# Return the fields of `RandomTerm` for the model's random term with this number.
random_term_of <- function(number, model) {
  effect_names <- lme4::getME(model, "cnms")
  effect_count <- length(effect_names[[number]])
  ends <- lme4::getME(model, "Gp")
  block <- lme4::getME(model, "Z")[, (ends[number] + 1):ends[number + 1], drop = FALSE]
  # The block has columns for each level, and a row is 0 in all but its own level's.
  sum_over_levels <- kronecker(rep(1, ncol(block) / effect_count), diag(effect_count))
  list(
    by = all.vars(str2lang(names(effect_names)[number])),
    terms = effect_names[[number]],
    covariance = as.numeric(lme4::VarCorr(model)[[number]]),
    design = as.numeric(block %*% sum_over_levels)
  )
}
