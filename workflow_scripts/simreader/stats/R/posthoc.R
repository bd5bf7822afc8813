# What is made of a fit, or beside it. These use the functions of fit.R.

MOST_POINTS <- 2000

contrasts_of <- function(made, of, by, method, adjust) {
  result <- capture_conditions({
    fixed <- all.vars(reformulas::nobars(formula(made$model))[[3]])
    for (name in setdiff(c(of, by), fixed)) stop("`", name, "` is not among the fixed effects")
    for (name in c(of, by)) if (!is.factor(made$data[[name]])) {
      stop("`", name, "` is a number. Give it `levels` to compare its values")
    }
    if (adjust == "tukey" && method != "pairwise") stop("Tukey's adjustment is for all pairs")
    by <- if (length(by)) by
    # emmeans would give up on Satterthwaite's degrees of freedom from 3,000 rows on.
    means <- emmeans::emmeans(
      made$model, of, by, data = made$data, lmer.df = "satterthwaite", lmerTest.limit = Inf
    )
    method <- c(pairwise = "pairwise", consecutive = "consec", reference = "trt.vs.ctrl")[[method]]
    differences <- emmeans::contrast(means, method, parens = NULL)
    family <- if (adjust == "tukey") by
    table <- summary(differences, infer = TRUE, by = family, adjust = adjust)
    column <- function(pattern) as.numeric(table[[grep(pattern, names(table))[1]]])
    tests <- nrow(table) / if (length(family)) nrow(unique(table[family])) else 1
    list(
      at = if (length(by)) do.call(paste, c(table[by], sep = ", ")) else "",
      term = as.character(table$contrast), estimate = table$estimate, se = table$SE, df = table$df,
      t = column("ratio$"), p = table$p.value, ci_low = column("^lower.CL$|LCL$"),
      ci_high = column("^upper.CL$|UCL$"), adjust = adjust, tests = tests
    ) |> lapply(rep_len, nrow(table))
  })
  result$value %||% list(fault = tail(result$said, 1))
}

# Pearson residuals over their SD. Many are thinned evenly by rank, which keeps both extremes.
# Those of 0s and 1s say nothing one by one, so they are averaged in bins of the fitted value.
residuals_of <- function(made) {
  fitted <- as.numeric(fitted(made$model)) * (attr(made$model, "unit") %||% 1)
  residual <- as.numeric(residuals(made$model, type = "pearson"))
  count <- length(fitted)
  if (is_binned <- family(made$model)$family == "binomial") {
    bins <- ceiling(rank(fitted, ties.method = "first") * min(100, ceiling(sqrt(count))) / count)
    fitted <- c(tapply(fitted, bins, mean))
    residual <- c(rowsum(residual, bins)) / sqrt(tabulate(bins))
  } else {
    residual <- residual / sd(residual)
  }
  ranks <- unique(round(seq(1, length(fitted), length.out = MOST_POINTS)))
  kept <- order(residual)[ranks]
  list(
    fitted = fitted[kept], residual = residual[kept], normal = qnorm(ppoints(length(fitted)))[ranks],
    binned = rep(is_binned, length(kept)), n = rep(count, length(kept))
  )
}

# For a matrix of columns, one with as many rows whose cross-products are those of generalised least
# squares under a mixed model's random effects. A linear fit depends on its rows only through these.
decorrelated <- function(values, mixed) {
  root_weights <- sqrt(weights(mixed))
  values <- values * root_weights
  random <- lme4::getME(mixed, "A") %*% Matrix::Diagonal(x = root_weights)
  system <- Matrix::tcrossprod(random) + Matrix::Diagonal(nrow(random))
  effects <- as.matrix(Matrix::solve(system, random %*% values))
  parts <- qr(rbind(values - as.matrix(Matrix::crossprod(random, effects)), effects), LAPACK = TRUE)
  root <- qr.R(parts)[, order(parts$pivot)]
  rbind(root, matrix(0, nrow(values) - nrow(root), ncol(values)))
}

# The second fit parts the curve into a line and what bends, and so tests whether anything does.
# mgcv would take minutes over thousands of random intercepts, so lme4 estimates their variances,
# beside an unpenalised spline, and mgcv gets rows from which they have been taken out.
smooth <- function(formula, columns, along) {
  data <- list2DF(columns)
  result <- capture_conditions({
    k <- min(10, length(unique(data[[along]])) - 1)
    fixed <- deparse1(reformulas::nobars(as.formula(formula)))
    here <- environment()
    mixed <- if (grepl("|", formula, fixed = TRUE)) {
      spline <- as.formula(sprintf("%s + ns(%s, df = %d)", formula, along, k - 1), here)
      lme4::lmer(spline, data, weights = weight)
    }
    with_term <- function(term) {
      whole <- as.formula(paste(fixed, "+", sprintf(term, along)), here)
      setup <- mgcv::gam(whole, data = data, weights = weight, fit = FALSE)
      if (!is.null(mixed)) {
        values <- decorrelated(cbind(setup$y, setup$X), mixed)
        setup$y <- values[, 1]
        setup$X[] <- values[, -1]
        setup$w[] <- 1
      }
      mgcv::gam(G = setup, method = "REML")
    }
    curved <- with_term(paste0("s(%s, k = ", k, ")"))
    bent <- with_term(paste0("%1$s + s(%1$s, m = c(2, 0), k = ", k, ")"))
    ends <- quantile(data[[along]], c(0, 0.99))
    grid <- list2DF(lapply(data, function(x) rep(mean(x), 60)))
    grid[[along]] <- seq(ends[1], ends[2], length.out = 60)
    at <- predict(curved, grid, se.fit = TRUE)
    margin <- qnorm(0.975) * c(at$se.fit)
    list(
      n = nrow(data), edf = summary(curved)$s.table[1, "edf"], p = summary(curved)$s.table[1, "p-value"],
      p_nonlinear = summary(bent)$s.table[1, "p-value"], converged = curved$converged,
      curve = list(x = grid[[along]], estimate = c(at$fit), ci_low = c(at$fit) - margin, ci_high = c(at$fit) + margin)
    )
  })
  c(result$value, list(message = paste(result$said, collapse = "; ")))
}

named_design <- function(formula, columns) {
  frame <- model.frame(as.formula(formula, globalenv()), list2DF(columns), na.action = na.pass)
  design <- model.matrix(terms(frame), frame)
  setNames(lapply(seq_len(ncol(design)), function(place) unname(design[, place])), colnames(design))
}
