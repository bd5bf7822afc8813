# These functions search for a model's optimum, and say whether it was found.
#
# A search returns a list of the `model`, the `messages` that R gave on the way, whether it
# `converged`, and the `engine` and the `optimiser` that made it.

# lme4's default comes first, then its others as allFit tries them, and last our search_unbounded.
OPTIMISERS <- c("nloptwrap", "bobyqa", "nlminbwrap", "Nelder_Mead", "unbounded")
GLMER_OPTIMISERS <- c("bobyqa", "nloptwrap", "Nelder_Mead")
# This matches lmerTest's warning of negative eigenvalues if they are all under 0.01 in size.
ROUNDED_EIGENVALUES <- "negative eigenvalues?:( -[0-9.]+e-(0[3-9]|[1-9][0-9]))+$"

# Return an expression's `value`, or NULL after an error, with all of R's `messages` on the way.
capture_conditions <- function(expression) {
  messages <- character()
  record <- function(condition) messages <<- c(messages, trimws(conditionMessage(condition)))
  value <- tryCatch(
    withCallingHandlers(
      expression,
      warning = function(condition) {
        record(condition)
        invokeRestart("muffleWarning")
      },
      message = function(condition) {
        record(condition)
        invokeRestart("muffleMessage")
      }
    ),
    error = function(condition) {
      record(condition)
      NULL
    }
  )
  list(value = value, messages = unique(messages))
}

# Return the list that every search gives.
search_result <- function(model, converged, engine, optimiser = "", messages = character()) {
  list(model = model, messages = messages, converged = converged, engine = engine, optimiser = optimiser)
}

# Say whether lme4 and lmerTest found no fault with a model's optimum, given their messages.
has_converged <- function(model, messages) {
  checks <- unlist(model@optinfo$conv$lme4$messages)
  faults <- checks[!grepl("boundary \\(singular\\)|Rescale variables", checks)]
  model@optinfo$conv$opt == 0 && length(faults) == 0 && !any(grepl("converge", messages))
}

# Return the messages but for those on eigenvalues that are negative only by rounding.
without_rounding_faults <- function(messages) {
  grep(ROUNDED_EIGENVALUES, messages, value = TRUE, invert = TRUE)
}

# Say whether a singular fit's one fault is an eigenvalue that is negative by rounding. A variance
# of 0 leaves its correlations free, so the likelihood is flat along a ridge.
is_on_a_ridge <- function(attempt) {
  lme4::isSingular(attempt$model) && has_converged(attempt$model, without_rounding_faults(attempt$messages))
}

# Call `fit_with` on each optimiser's name until a fit converges. If none does, return the best.
try_optimisers <- function(fit_with, optimisers, engine) {
  attempts <- list()
  for (optimiser in optimisers) {
    outcome <- capture_conditions(fit_with(optimiser))
    if (is.null(outcome$value)) {
      # An error with the first optimiser is a fault of the model, which the others would meet too.
      if (length(attempts) == 0) stop(paste(outcome$messages, collapse = "; "))
      next
    }
    converged <- has_converged(outcome$value, outcome$messages)
    attempts[[optimiser]] <- search_result(outcome$value, converged, engine, optimiser, outcome$messages)
    likelihoods <- sapply(attempts, function(attempt) logLik(attempt$model))
    # A search that stops quietly at a worse point than another has not converged either.
    is_best <- likelihoods > max(likelihoods) - 1e-3
    if (converged && is_best[[optimiser]]) return(attempts[[optimiser]])
  }
  # A ridge could be a saddle, unless the search that passes through saddles did no better.
  on_a_ridge <- if ("unbounded" %in% names(attempts)) Filter(is_on_a_ridge, attempts[is_best])
  if (length(on_a_ridge) == 0) return(attempts[[which.max(likelihoods)]])
  accepted <- on_a_ridge[[1]]
  accepted$converged <- TRUE
  accepted$messages <- without_rounding_faults(accepted$messages)
  accepted
}

# Return what lmerTest::lmer would. That builds the whole model a second time for its deviance function,
# which is nearly half the work of a small fit.
lmer_with_tests <- function(formula, data, ...) {
  model <- lme4::lmer(formula, data, ...)
  # The derivatives leave the deviance function's model off its optimum, so that one is a copy.
  copy <- model
  copy@pp <- model@pp$copy()
  copy@resp <- model@resp$copy()
  deviance <- lme4::getME(copy, "devfun")
  if (has_usual_unit(model)) return(lmerTest:::as_lmerModLT(model, deviance))
  in_any_unit(suppressWarnings(lmerTest:::as_lmerModLT(model, deviance)), data)
}

# Search for a linear mixed model: by cross-products if it is large and they succeed, else by lme4.
fit_linear_mixed <- function(formula, data, reml, is_large, fitter) {
  if (is_large) {
    quick <- capture_conditions(fit_large(formula, data, reml))
    if (!is.null(quick$value)) return(search_result(quick$value, TRUE, "crossproducts", "BFGS", quick$messages))
  }
  fit_with <- function(optimiser) fitter(formula, data, REML = reml, control = control_for(optimiser))
  search <- try_optimisers(fit_with, OPTIMISERS, "lme4")
  if (is_large) {
    search$messages <- c(paste("lme4 took over, since", tail(quick$messages, 1)), search$messages)
  }
  search
}

# Say whether a formula has any term with a bar.
has_random_effects <- function(formula) length(reformulas::findbars(formula)) > 0

# Search for the model of any formula. `family` is NULL for a linear model.
fit_any <- function(formula, data, reml, is_large, family, fitter = lmer_with_tests) {
  if (!has_random_effects(formula)) {
    if (is.null(family)) return(search_result(lm(formula, data), TRUE, "lm"))
    model <- glm(formula, family, data)
    return(search_result(model, model$converged, "glm"))
  }
  if (is.null(family)) return(fit_linear_mixed(formula, data, reml, is_large, fitter))
  fit_with <- function(optimiser) fit_generalised(formula, data, family, optimiser)
  try_optimisers(fit_with, GLMER_OPTIMISERS, "glmer")
}
