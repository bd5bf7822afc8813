# Evaluates to the functions that Python calls. Every formula has passed stats/formula.py.
suppressPackageStartupMessages({
  library(lmerTest)
  library(splines)
  library(lme4, include.only = "dummy")
})

# After lme4's default, as allFit tries them, and last our search_unbounded
OPTIMISERS <- c("nloptwrap", "bobyqa", "nlminbwrap", "Nelder_Mead", "unbounded")
ROUNDED_EIGENVALUES <- "negative eigenvalues?:( -[0-9.]+e-(0[3-9]|[1-9][0-9]))+$" # in lmerTest's words
MOST_INFLATION <- 10 # of a predictor's variance by the others, which for two is r = .95

# The value of an expression, or NULL after an error, with all that R said on the way
capture_conditions <- function(expression) {
  said <- character()
  hear <- function(condition) said <<- c(said, trimws(conditionMessage(condition)))
  value <- tryCatch(
    withCallingHandlers(
      expression,
      warning = function(w) { hear(w); invokeRestart("muffleWarning") },
      message = function(m) { hear(m); invokeRestart("muffleMessage") }
    ),
    error = function(e) { hear(e); NULL }
  )
  list(value = value, said = unique(said))
}

# Whether lme4 and lmerTest found no fault with a model's optimum. `said` is what they said of it.
has_converged <- function(model, said) {
  checks <- unlist(model@optinfo$conv$lme4$messages)
  faults <- checks[!grepl("boundary \\(singular\\)|Rescale variables", checks)]
  model@optinfo$conv$opt == 0 && !length(faults) && !any(grepl("converge", said))
}

# Whether a singular fit's one fault is an eigenvalue that is negative by rounding, which is under
# 0.01 in size. A variance of 0 leaves its correlations free, so the likelihood is flat along a ridge.
is_on_a_ridge <- function(try) {
  others <- grep(ROUNDED_EIGENVALUES, try$said, value = TRUE, invert = TRUE)
  lme4::isSingular(try$value) && has_converged(try$value, others)
}

# Calls `fit_with` on each optimiser's name until a fit converges, and else returns the best.
by_lme4 <- function(fit_with, optimisers = OPTIMISERS) {
  tries <- list()
  for (name in optimisers) {
    try <- capture_conditions(fit_with(name))
    if (is.null(try$value)) {
      if (length(tries)) next else stop(paste(try$said, collapse = "; "))
    }
    try$converged <- has_converged(try$value, try$said)
    tries[[name]] <- c(try, list(engine = "lme4", optimiser = name))
    likelihoods <- sapply(tries, function(each) logLik(each$value))
    # One that stops quietly at a worse point has not converged either.
    is_best <- likelihoods > max(likelihoods) - 1e-3
    if (try$converged && is_best[[name]]) return(tries[[name]])
  }
  flat <- if ("unbounded" %in% names(tries)) Filter(is_on_a_ridge, tries[is_best])
  if (!length(flat)) return(tries[[which.max(likelihoods)]])
  said <- grep(ROUNDED_EIGENVALUES, flat[[1]]$said, value = TRUE, invert = TRUE)
  modifyList(flat[[1]], list(converged = TRUE, said = said))
}

# The model as `value`, with what was `said`, whether it `converged`, its `engine` and its `optimiser`
fit_mixed <- function(formula, data, reml, is_large, fitter = lmerTest::lmer) {
  quick <- if (is_large) capture_conditions(fit_large(formula, data, reml))
  if (!is.null(quick$value)) {
    return(c(quick, list(converged = TRUE, engine = "crossproducts", optimiser = "BFGS")))
  }
  plain <- by_lme4(function(name) fitter(formula, data, REML = reml, control = control_for(name)))
  if (is_large) plain$said <- c(paste("lme4 took over, since", tail(quick$said, 1)), plain$said)
  plain
}

# The same for any formula. `family` is NULL for a linear model.
fit_any <- function(formula, data, reml, is_large, family, fitter = lmerTest::lmer) {
  if (!length(reformulas::findbars(formula))) {
    if (is.null(family)) return(list(value = lm(formula, data), converged = TRUE, engine = "lm", optimiser = ""))
    model <- glm(formula, family, data)
    return(list(value = model, converged = model$converged, engine = "glm", optimiser = ""))
  }
  if (is.null(family)) return(fit_mixed(formula, data, reml, is_large, fitter))
  made <- by_lme4(function(name) fit_generalised(formula, data, family, name), c("bobyqa", "nloptwrap", "Nelder_Mead"))
  modifyList(made, list(engine = "glmer"))
}

term_table <- function(term, estimate, se, df) {
  t <- estimate / se
  margin <- qt(0.975, df) * se
  list(
    term = as.character(term), estimate = estimate, se = se, df = as.numeric(df), t = t,
    p = 2 * pt(-abs(t), df), ci_low = estimate - margin, ci_high = estimate + margin
  )
}

coefficient_table <- function(model) {
  table <- coef(summary(model))
  is_wald <- is(model, "glmerMod") || "z value" %in% colnames(table)
  df <- if (is_wald) Inf else if (is(model, "merMod")) table[, "df"] else df.residual(model)
  df <- rep_len(df, nrow(table))
  term_table(rownames(table), table[, "Estimate"], table[, "Std. Error"], df)
}

# The fit's mean over the rows of each cell, whatever the formula's coding. `cells` numbers them.
cell_means <- function(model, cells, counts_seeds) {
  design <- model.matrix(model)
  cells <- cells[rownames(design)]
  weights <- rowsum(design, cells) / c(table(cells))
  if (is(model, "merMod")) {
    tests <- apply(weights, 1, function(row) unlist(contest1D(model, row)))
    estimate <- tests["Estimate", ]; se <- tests["Std. Error", ]; df <- tests["df", ]
  } else {
    weights <- weights[, !is.na(coef(model)), drop = FALSE]
    estimate <- c(weights %*% na.omit(coef(model)))
    se <- sqrt(rowSums(weights %*% vcov(model, complete = FALSE) * weights))
    df <- rep(df.residual(model), length(se))
  }
  means <- term_table(rownames(weights), estimate, se, df)
  if (counts_seeds) with_few_seeds(means, model, weights) else means
}

# Each test leaves out one fixed effect and keeps the random ones. Both models are fitted afresh by
# maximum likelihood: from the other's optimum, which may lie on a boundary, a search can stop short.
likelihood_ratios <- function(model, formula, data, tests, coefficients, is_large, family) {
  chisq <- chisq_df <- rep(NA_real_, length(coefficients))
  is_mixed <- is(model, "merMod")
  design <- model.matrix(model)
  owners <- c("(Intercept)", labels(terms(model)))[attr(design, "assign") + 1]
  likelihood <- function(formula) {
    fit <- fit_any(formula, data, FALSE, is_large, family, lme4::lmer)
    if (!fit$converged) warning("a model of a likelihood-ratio test did not converge")
    if (!is.null(family) || fit$optimiser != "nloptwrap" || !lme4::isSingular(fit$value)) return(logLik(fit$value))
    # On a boundary the default optimiser can stop short, and lme4 does not check it there.
    again <- capture_conditions(lme4::lmer(formula, data, REML = FALSE, control = control_for("bobyqa")))$value
    max(logLik(fit$value), if (!is.null(again)) logLik(again))
  }
  is_unsure <- length(tests) && is(model, "lmerMod") && (lme4::isREML(model) || lme4::isSingular(model))
  full <- if (is_unsure) likelihood(formula) else logLik(model)
  for (term in tests) {
    smaller <- update(formula, paste(". ~ . -", term))
    rank <- function(formula) qr(model.matrix(reformulas::nobars(formula), data))$rank
    lost <- rank(formula) - rank(smaller)
    if (lost < 1) {
      warning(term, " is not a fixed effect that can be left out, so it is not tested")
      next
    }
    same <- vapply(strsplit(owners, ":"), setequal, NA, strsplit(term, ":")[[1]])
    rows <- coefficients %in% colnames(design)[same]
    chisq[rows] <- max(0, 2 * (full - likelihood(smaller)))
    chisq_df[rows] <- lost
  }
  list(chisq = chisq, chisq_df = chisq_df, chisq_p = pchisq(chisq, chisq_df, lower.tail = FALSE))
}

# Sentences on numeric predictors that nearly repeat one another. A column and its own square may.
collinear <- function(formula, data) {
  frame <- model.frame(delete.response(terms(reformulas::nobars(formula))), data)
  numbers <- Filter(function(x) is.numeric(x) && NCOL(x) == 1 && isTRUE(sd(x) > 0), frame)
  numbers <- numbers[!duplicated(lapply(names(numbers), function(name) all.vars(str2lang(name))))]
  if (length(numbers) < 2) return(character())
  r <- cor(sapply(numbers, as.numeric))
  inflated <- which(diag(solve(r + 1e-9 * diag(nrow(r)))) > MOST_INFLATION)
  if (!length(inflated)) return(character())
  pairs <- abs(r - diag(nrow(r)))
  pair <- sort(which(pairs == max(pairs[inflated, ]), arr.ind = TRUE)[1, ])
  sprintf(
    "%s and %s are collinear (r = %.2f), so their separate estimates cannot be trusted",
    names(numbers)[pair[1]], names(numbers)[pair[2]], r[pair[1], pair[2]]
  )
}

# Stops if a term such as log(x) is no number in some rows, which R would leave out without a word.
refuse_undefined_terms <- function(formula, data) {
  plain <- reformulas::nobars(formula)
  for (bar in reformulas::findbars(formula)) plain[[3]] <- call("+", plain[[3]], bar[[2]])
  frame <- suppressWarnings(model.frame(plain, data, na.action = na.pass))
  for (term in setdiff(names(Filter(is.numeric, frame)), names(data))) {
    undefined <- sum(rowSums(as.matrix(is.nan(frame[[term]]) | is.infinite(frame[[term]]))) > 0)
    if (undefined) stop(
      "`", term, "` is undefined in ", undefined, " of ", nrow(data), " rows. A logarithm or a root needs ",
      "positive values, and z-scored predictors such as `length` have negative ones. A column of your own keeps its values"
    )
  }
}

# A sentence on the predictors whose scale made lme4 ask for rescaling, if it did.
badly_scaled <- function(model, said) {
  if (!any(grepl("Rescale variables", said))) return(character())
  sizes <- sqrt(colMeans(model.matrix(model)^2))
  extreme <- names(sizes)[sizes > 10 | sizes < 0.01]
  if (!length(extreme)) return(character())
  paste("the scale of", toString(extreme), "makes the fit less exact, so put such a column in scale()")
}

fit <- function(formula, columns, reml, tests, is_large, family, matrices, counts_seeds, optimum) {
  data <- na.omit(list2DF(columns))
  result <- capture_conditions({
    family <- if (length(family)) getExportedValue("stats", family[1])(family[2])
    for (name in names(matrices)) {
      data[[name]] <- droplevels(data[[name]])
      contrasts(data[[name]]) <- as.matrix(list2DF(matrices[[name]]))
    }
    formula <- as.formula(formula, globalenv())
    is_mixed <- length(reformulas::findbars(formula)) > 0
    refuse_undefined_terms(formula, data)
    made <- if (length(optimum)) {
      c(list(value = restore_model(formula, data, reml, optimum)), optimum[c("converged", "engine", "optimiser")])
    } else {
      fit_any(formula, data, reml, is_large, family)
    }
    model <- made$value
    for (each in made$said) message(each)
    table <- coefficient_table(model)
    if (counts_seeds) table <- with_few_seeds(table, model)
    fixed <- if (is_mixed) lme4::fixef(model, add.dropped = TRUE) else coef(model)
    dropped <- if (anyNA(fixed)) {
      paste("other terms determine", toString(names(which(is.na(fixed)))), "fully, so it was left out")
    }
    ratios <- capture_conditions(likelihood_ratios(model, formula, data, tests, table$term, is_large, family))
    if (is.null(ratios$value)) stop(tail(ratios$said, 1))
    doubts <- grep("converge|not tested", ratios$said, value = TRUE)
    if (identical(family$family, "binomial") && any(abs(table$estimate) > 8 & table$se > 20, na.rm = TRUE)) {
      doubts <- c(doubts, "some rows are predicted perfectly, so the estimates and their tests mean little")
    }
    c(table, ratios$value, made[c("converged", "engine", "optimiser")], list(
      means = if (length(data$.cell)) cell_means(model, setNames(data$.cell, rownames(data)), counts_seeds) else list(),
      made = list(model = model, data = data),
      optimum = optimum_of(model),
      n = nobs(model),
      log_likelihood = as.numeric(logLik(model)),
      singular = is_mixed && lme4::isSingular(model),
      warning = paste(c(collinear(formula, data), badly_scaled(model, made$said), dropped, doubts), collapse = "; ")
    ))
  })
  c(result$value, list(message = paste(result$said, collapse = "; ")))
}

fixed_terms <- function(formula) labels(terms(reformulas::nobars(as.formula(formula))))

# The response, and then the predictors without an intercept. NaN where the fit will say why.
design_matrix <- function(formula, columns) {
  data <- list2DF(columns)
  made <- capture_conditions({
    frame <- model.frame(as.formula(formula, globalenv()), data, na.action = na.pass)
    cbind(as.numeric(model.response(frame)), model.matrix(terms(frame), frame)[, -1])
  })
  if (is.null(made$value)) rep(NaN, nrow(data)) else as.numeric(made$value)
}

share <- function(hits, trials, chance) {
  test <- binom.test(hits, trials, chance)
  c(as.numeric(test$p.value), test$conf.int)
}

list(
  fit = fit, fixed_terms = fixed_terms, design_matrix = design_matrix, share = share,
  contrasts_of = contrasts_of, residuals_of = residuals_of, smooth = smooth, named_design = named_design
)
