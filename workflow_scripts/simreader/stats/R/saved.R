# These functions rebuild a saved fit without a search, and answer questions from it.

# Return the `model` and its `data`. The arguments are those of `fit` in fit.R.
restore_fit <- function(formula, columns, reml, family, matrices, optimum) {
  data <- with_codings(na.omit(list2DF(columns)), matrices)
  formula <- as.formula(formula, globalenv())
  family <- if (length(family) > 0) getExportedValue("stats", family[1])(family[2])
  restored <- capture_conditions({
    if (!has_random_effects(formula)) {
      list(model = fit_any(formula, data, reml, is_large = FALSE, family)$model)
    } else if (is.null(family)) {
      list(model = restore_model(formula, data, reml, optimum))
    } else {
      restore_fixed_effects(formula, data, optimum)
    }
  })
  if (is.null(restored$value)) stop(tail(restored$messages, 1))
  c(restored$value, list(data = data, is_reversed = is_reversed(formula, data, family)))
}

# Return a generalised mixed model's fixed effects in the shell of a linear model. Its Wald tests
# need no more than those and their `covariance`.
restore_fixed_effects <- function(formula, data, optimum) {
  fixed_part <- reformulas::nobars(formula)
  fixed_part[[2]] <- quote(.response)
  data$.response <- seq_len(nrow(data))
  shell <- lm(fixed_part, data)
  shell$coefficients[] <- optimum$parameters[match(names(shell$coefficients), optimum$coefficient_names)]
  shell$df.residual <- Inf
  covariance <- matrix(optimum$parameter_covariance, length(optimum$parameters))
  list(model = shell, covariance = covariance)
}

# Say whether the fit's scale falls as its response's column rises, as a reciprocal's does.
is_reversed <- function(formula, data, family) {
  columns <- all.vars(formula[[2]])
  response <- eval(formula[[2]], data, globalenv())
  is_falling <- length(columns) == 1 && NCOL(response) == 1 && is.numeric(data[[columns]]) &&
    isTRUE(cor(as.numeric(response), data[[columns]], method = "spearman") < -0.999)
  xor(is_falling, isTRUE(family$link %in% c("inverse", "1/mu^2")))
}

# Return the table of `estimates_of` for a restored fit, or the `fault` that prevents it.
estimates_of_saved <- function(restored, slopes, compare, by, as_levels, jointly, counts_seeds) {
  or_null <- function(names) if (length(names) > 0) names
  arguments <- list(
    restored$model, restored$data, slopes = or_null(slopes), compare = lapply(compare, lapply, unlist), by = or_null(by),
    as_levels = as_levels, jointly = jointly, counts_seeds = counts_seeds
  )
  arguments$vcov. <- restored$covariance
  outcome <- capture_conditions(as.list(do.call(estimates_of, arguments)))
  outcome$value %||% list(fault = tail(outcome$messages, 1))
}
