# These functions work out lme4's likelihood from cross-products, for fits on many rows.
#
# lme4 goes through every row at each of the thousands of evaluations that a fit and its degrees of
# freedom take. The likelihood depends on the rows only through the cross-products of Z, X and y, so
# here they are gone through once, and an exact gradient leads to the optimum in far fewer steps. The
# model at that optimum is then made by lme4, and its table by lmerTest.
#
# The notation is lme4's: X and Z are the designs of the fixed and the random effects, and theta
# fills Lambda, the factor of the random effects' relative covariance. Z's columns fall in three sets:
#   inner  those of the random intercept with the most levels. Their block is diagonal, so they are
#          eliminated first, and cheaply.
#   outer  those of an intercept whose levels are made of whole levels of the inner one, as a spelling
#          is of the text's words. Their block is diagonal too, once the inner ones are eliminated.
#   dense  all others. These go into one dense matrix, with X and y.

MOST_DENSE_COLUMNS <- 3000
MOST_CROSSED_CELLS <- 5e7

# Return each random term's number of levels if it has one effect for each level, and otherwise 0.
scalar_term_sizes <- function(random) {
  ifelse(lengths(random$cnms) == 1, diff(random$Gp), 0L)
}

# Return the columns of Z for the largest intercept that encloses the term `inner_term`, if any does.
enclosing_intercept <- function(random, inner_term) {
  sizes <- scalar_term_sizes(random)
  columns_of <- function(term) random$Gp[term] + seq_len(sizes[term])
  is_intercept <- vapply(random$cnms, identical, NA, "(Intercept)")
  if (!is_intercept[inner_term]) return(integer())
  inner_design <- random$Zt[columns_of(inner_term), , drop = FALSE]
  candidates <- setdiff(order(-sizes), c(inner_term, which(!is_intercept)))
  for (term in candidates) {
    shared_rows <- Matrix::tcrossprod(inner_design, random$Zt[columns_of(term), , drop = FALSE])
    if (all(Matrix::rowSums(shared_rows != 0) == 1)) return(columns_of(term))
  }
  integer()
}

# Return all that the deviance needs of the rows, given the design that lme4::lFormula made.
cross_products <- function(design) {
  random <- design$reTrms
  if (!all(vapply(random$reCovs, is, NA, "Covariance.us"))) stop("the formula has diag(), cs() or ar1()")
  sizes <- scalar_term_sizes(random)
  inner_term <- which.max(sizes)
  inner <- random$Gp[inner_term] + seq_len(max(sizes))
  outer <- enclosing_intercept(random, inner_term)
  dense <- setdiff(seq_len(nrow(random$Zt)), c(inner, outer))
  dense_count <- length(dense)
  if (dense_count > MOST_DENSE_COLUMNS || dense_count * length(inner) > MOST_CROSSED_CELLS) {
    stop("the design has too many random effects for cross-products")
  }
  if (!is.null(model.offset(design$fr))) stop("the formula has an offset")

  # Taking the fixed effects out of y changes no likelihood, and keeps the sums of squares small.
  y <- lm.fit(design$X, model.response(design$fr))$residuals
  dense_design <- rbind(random$Zt[dense, , drop = FALSE], t(design$X), y)
  inner_design <- random$Zt[inner, , drop = FALSE]
  # This has the shape of Lambda's transpose, and each entry is a place in c(theta, 1).
  places <- random$Lambdat
  places@x <- as.numeric(random$Lind)
  places_of_one <- Matrix::Diagonal(x = rep(length(random$theta) + 1, nrow(dense_design) - dense_count))
  list(
    row_count = length(y),
    random_columns = seq_len(dense_count),
    fixed_columns = dense_count + seq_len(ncol(design$X)),
    dense_by_dense = as.matrix(Matrix::tcrossprod(dense_design)),
    inner_by_dense = as.matrix(Matrix::tcrossprod(inner_design, dense_design)),
    inner_counts = Matrix::rowSums(inner_design^2),
    # This has a 1 for each inner level, in the row of the outer level that encloses it.
    nesting = sign(Matrix::tcrossprod(random$Zt[outer, , drop = FALSE], inner_design)),
    inner_place = if (length(inner) > 0) places[inner[1], inner[1]] else 1,
    outer_place = if (length(outer) > 0) places[outer[1], outer[1]] else 1,
    # X and y are not scaled, so their entries are the 1.
    dense_places = as(Matrix::bdiag(places[dense, dense, drop = FALSE], places_of_one), "generalMatrix")
  )
}

# Eliminate the inner and the outer intercept at theta. Return the `scale`, `counts`, `crossed`
# products and `pivots` of each, and the `remainder` of the dense columns' cross-products.
eliminate_intercepts <- function(products, theta) {
  inner <- list(
    scale = theta[[products$inner_place]],
    counts = products$inner_counts,
    crossed = products$inner_by_dense
  )
  inner$pivots <- inner$scale^2 * inner$counts + 1
  outer <- list(
    scale = theta[[products$outer_place]],
    counts = as.numeric(products$nesting %*% (inner$counts / inner$pivots)),
    crossed = as.matrix(products$nesting %*% (inner$crossed / inner$pivots))
  )
  outer$pivots <- outer$scale^2 * outer$counts + 1
  explained_by <- function(intercept) crossprod(intercept$crossed * (intercept$scale / sqrt(intercept$pivots)))
  remainder <- products$dense_by_dense - explained_by(inner) - explained_by(outer)
  list(inner = inner, outer = outer, remainder = remainder)
}

# Return the deviance at theta, the covariance of the fixed effects, and a function that gives the
# gradient in c(theta, sigma). Without a sigma, the best one for this theta is taken.
evaluate_deviance <- function(products, theta, reml, sigma = NULL) {
  eliminated <- eliminate_intercepts(products, theta)
  lambda <- products$dense_places
  lambda@x <- c(theta, 1)[lambda@x]
  half_scaled <- as.matrix(lambda %*% eliminated$remainder)
  system <- as.matrix(lambda %*% t(half_scaled))
  random_diagonal <- cbind(products$random_columns, products$random_columns)
  system[random_diagonal] <- system[random_diagonal] + 1
  root <- chol(system)

  last <- nrow(root) # y's column
  in_determinant <- c(products$random_columns, if (reml) products$fixed_columns)
  df <- if (reml) products$row_count - length(products$fixed_columns) else products$row_count
  sum_of_squares <- root[last, last]^2
  if (is.null(sigma)) sigma <- sqrt(sum_of_squares / df)
  log_determinant <- sum(log(eliminated$inner$pivots)) + sum(log(eliminated$outer$pivots)) +
    2 * sum(log(diag(root)[in_determinant]))

  gradient <- function() {
    # The deviance changes by the trace of `weights` times the change in `system`.
    residual <- backsolve(root, c(rep(0, last - 1), root[last, last]))
    weights <- tcrossprod(residual / sigma)
    if (length(in_determinant) > 0) {
      inverse <- chol2inv(root, length(in_determinant))
      weights[in_determinant, in_determinant] <- weights[in_determinant, in_determinant] + inverse
    }
    entries <- Matrix::summary(products$dense_places)
    by_entry <- 2 * colSums(weights[, entries$i, drop = FALSE] * half_scaled[, entries$j, drop = FALSE])
    by_theta <- vapply(seq_along(theta), function(place) sum(by_entry[entries$x == place]), 0)
    remainder_weights <- as.matrix(Matrix::crossprod(lambda, weights) %*% lambda)
    by_scale <- intercept_gradients(products, eliminated, remainder_weights)
    by_theta[products$inner_place] <- by_theta[products$inner_place] + by_scale$inner
    by_theta[products$outer_place] <- by_theta[products$outer_place] + by_scale$outer
    by_sigma <- 2 * (df - sum_of_squares / sigma^2) / sigma
    c(by_theta, by_sigma)
  }
  list(
    theta = theta,
    deviance = log_determinant + sum_of_squares / sigma^2 + df * log(2 * pi * sigma^2),
    covariance = sigma^2 * chol2inv(root[products$fixed_columns, products$fixed_columns, drop = FALSE]),
    gradient = gradient
  )
}

# Return the deviance's slopes in the scales of the `inner` and the `outer` intercept.
intercept_gradients <- function(products, eliminated, remainder_weights) {
  inner <- eliminated$inner
  outer <- eliminated$outer
  # For either intercept, this takes the trace of Z'WZ and the product of Z'W with the dense columns,
  # where W is the inverse of the rows' covariance under both intercepts.
  slope <- function(scale, trace, crossed) 2 * scale * (trace - sum(crossprod(crossed) * remainder_weights))
  enclosing <- Matrix::t(products$nesting * (outer$scale^2 / outer$pivots))
  inner_trace <- sum(inner$counts / inner$pivots) - sum(enclosing * (inner$counts / inner$pivots)^2)
  inner_crossed <- (inner$crossed - inner$counts * as.matrix(enclosing %*% outer$crossed)) / inner$pivots
  list(
    inner = slope(inner$scale, inner_trace, inner_crossed),
    outer = slope(outer$scale, sum(outer$counts / outer$pivots), outer$crossed / outer$pivots)
  )
}

# Search for the best `theta`. Return it with its `deviance`, and with the cross-`products`.
optimise_large <- function(formula, data, reml) {
  design <- lme4::lFormula(formula, data, REML = reml)
  products <- cross_products(design)
  # optim() asks for the deviance and for its gradient at one point, which share most of their work.
  latest <- NULL
  evaluate_at <- function(theta) {
    if (!identical(theta, latest$theta)) latest <<- evaluate_deviance(products, theta, reml)
    latest
  }
  # The search has no bounds, since the gradient vanishes on lme4's and would hold it there.
  start <- design$reTrms$theta
  best <- optim(
    start,
    fn = function(theta) evaluate_at(theta)$deviance,
    gr = function(theta) head(evaluate_at(theta)$gradient(), -1),
    method = "BFGS",
    control = list(maxit = 2000, reltol = 1e-15, parscale = rep(0.01, length(start)))
  )
  if (best$convergence != 0) stop("the search by cross-products did not converge")
  theta <- with_positive_diagonal(best$par, design$reTrms$lower)
  list(theta = theta, deviance = best$value, products = products)
}

# Return how the gradient and the fixed effects' covariance change with each of c(theta, sigma), by
# central differences.
differentiate <- function(products, parameters, reml) {
  last <- length(parameters) # sigma's place
  lapply(seq_len(last), function(place) {
    step <- 1e-5 * max(abs(parameters[place]), if (place < last) 0.1)
    evaluate_moved <- function(by) {
      moved <- replace(parameters, place, parameters[place] + by)
      evaluate_deviance(products, moved[-last], reml, sigma = moved[last])
    }
    above <- evaluate_moved(step)
    below <- evaluate_moved(-step)
    list(
      gradient = (above$gradient() - below$gradient()) / (2 * step),
      covariance = (above$covariance - below$covariance) / (2 * step)
    )
  })
}

# Return what lmerTest::lmer would. Stop, with the reason, if the design or the optimum is in doubt.
fit_large <- function(formula, data, reml) {
  best <- optimise_large(formula, data, reml)
  model <- lmer_without_search(formula, data, reml, list(theta = best$theta))
  if (abs(best$deviance + 2 * logLik(model)) > 1e-3) stop("lme4 has another likelihood than cross-products")

  # Satterthwaite's method needs the covariance of the variance parameters, and how the covariance of
  # the fixed effects changes with them.
  derivatives <- differentiate(best$products, c(best$theta, sigma(model)), reml)
  hessian <- sapply(derivatives, function(derivative) derivative$gradient)
  curvature <- eigen((hessian + t(hessian)) / 2, symmetric = TRUE)
  gradient <- evaluate_deviance(best$products, best$theta, reml, sigma(model))$gradient()
  # This is twice what a further step of Newton's method would take off the deviance.
  newton_decrement <- sum(crossprod(curvature$vectors, gradient)^2 / curvature$values)
  if (!all(curvature$values > 1e-8) || newton_decrement > 1e-4) {
    stop("the search by cross-products found no clear minimum")
  }

  result <- as(model, "lmerModLmerTest")
  result@sigma <- sigma(model)
  result@vcov_beta <- as.matrix(vcov(model))
  result@vcov_varpar <- 2 * curvature$vectors %*% (t(curvature$vectors) / curvature$values)
  result@Jac_list <- lapply(derivatives, function(derivative) derivative$covariance)
  result
}
