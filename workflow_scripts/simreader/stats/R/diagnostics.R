# These functions look for what makes a fit misleading. Each `*_warning` returns a sentence, or none.

MOST_VARIANCE_INFLATION <- 10 # With two predictors, this is a correlation of .95.

# Stop if a term such as log(x) is no number in some rows, which R would leave out without a word.
refuse_undefined_terms <- function(formula, data) {
  all_terms <- reformulas::nobars(formula)
  for (random_term in reformulas::findbars(formula)) {
    all_terms[[3]] <- call("+", all_terms[[3]], random_term[[2]])
  }
  frame <- suppressWarnings(model.frame(all_terms, data, na.action = na.pass))
  computed_terms <- setdiff(names(Filter(is.numeric, frame)), names(data))
  for (term in computed_terms) {
    is_undefined <- as.matrix(is.nan(frame[[term]]) | is.infinite(frame[[term]]))
    undefined_rows <- sum(rowSums(is_undefined) > 0)
    if (undefined_rows > 0) {
      stop(
        "`", term, "` is undefined in ", undefined_rows, " of ", nrow(data), " rows. A logarithm or a root needs ",
        "positive values, and z-scored predictors such as `length` have negative ones. A column of your own keeps its values"
      )
    }
  }
}

# Warn of numeric predictors that nearly repeat one another. A column and its own square may do so.
collinearity_warning <- function(formula, data) {
  frame <- model.frame(delete.response(terms(reformulas::nobars(formula))), data)
  is_varying_number <- function(column) is.numeric(column) && NCOL(column) == 1 && isTRUE(sd(column) > 0)
  predictors <- Filter(is_varying_number, frame)
  source_columns <- lapply(names(predictors), function(name) all.vars(str2lang(name)))
  predictors <- predictors[!duplicated(source_columns)]
  if (length(predictors) < 2) return(character())

  correlations <- cor(sapply(predictors, as.numeric))
  identity <- diag(nrow(correlations))
  inflation <- diag(solve(correlations + 1e-9 * identity))
  inflated <- which(inflation > MOST_VARIANCE_INFLATION)
  if (length(inflated) == 0) return(character())
  strengths <- abs(correlations - identity)
  pair <- sort(which(strengths == max(strengths[inflated, ]), arr.ind = TRUE)[1, ])
  sprintf(
    "%s and %s are collinear (r = %.2f), so their separate estimates cannot be trusted",
    names(predictors)[pair[1]], names(predictors)[pair[2]], correlations[pair[1], pair[2]]
  )
}

# Name the predictors whose scale made lme4 ask for rescaling, if its messages did.
scale_warning <- function(model, messages) {
  if (!any(grepl("Rescale variables", messages))) return(character())
  sizes <- sqrt(colMeans(model.matrix(model)^2))
  extreme <- names(sizes)[sizes > 10 | sizes < 0.01]
  if (length(extreme) == 0) return(character())
  paste("the scale of", toString(extreme), "makes the fit less exact, so put such a column in scale()")
}

# Name the coefficients that were left out because the design matrix lacks full rank.
dropped_terms_warning <- function(model) {
  estimates <- if (is(model, "merMod")) lme4::fixef(model, add.dropped = TRUE) else coef(model)
  if (!anyNA(estimates)) return(character())
  paste("other terms determine", toString(names(which(is.na(estimates)))), "fully, so it was left out")
}

# Warn of complete separation in a binomial model, which shows as a huge estimate with a huger error.
separation_warning <- function(family, coefficients) {
  if (!identical(family$family, "binomial")) return(character())
  if (!any(abs(coefficients$estimate) > 8 & coefficients$se > 20, na.rm = TRUE)) return(character())
  "some rows are predicted perfectly, so the estimates and their tests mean little"
}
