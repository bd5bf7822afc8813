# lme4's likelihood, worked out from cross-products, for fits on many rows.
#
# lme4 goes through every row at each of the thousands of evaluations that a fit and its degrees of
# freedom take. The likelihood depends on the rows only through the cross-products of Z, X and y, so
# here they are gone through once, and an exact gradient leads to the optimum in far fewer steps. The
# model at that optimum is then made by lme4, and its table by lmerTest.

MOST_DENSE_COLUMNS <- 3000
MOST_CROSSED_CELLS <- 5e7

# The columns of the largest random intercept whose levels are made of whole levels of another, as a
# spelling is of the text's words. Its block is diagonal too, once that one has been eliminated.
enclosing_intercept <- function(random, inner) {
  sizes <- diff(random$Gp) * (lengths(random$cnms) == 1)
  columns <- function(term) random$Gp[term] + seq_len(sizes[term])
  is_intercept <- vapply(random$cnms, identical, NA, "(Intercept)")
  if (!is_intercept[inner]) return(integer())
  for (term in setdiff(order(-sizes), c(inner, which(!is_intercept)))) {
    shared <- Matrix::tcrossprod(random$Zt[columns(inner), , drop = FALSE], random$Zt[columns(term), , drop = FALSE])
    if (all(Matrix::rowSums(shared != 0) == 1)) return(columns(term))
  }
  integer()
}

cross_products <- function(design) {
  random <- design$reTrms
  if (!all(vapply(random$reCovs, is, NA, "Covariance.us"))) stop("the formula has diag(), cs() or ar1()")
  # The random intercept with the most levels has a diagonal block, which is eliminated first.
  sizes <- diff(random$Gp) * (lengths(random$cnms) == 1)
  diagonal <- random$Gp[which.max(sizes)] + seq_len(max(sizes))
  outer <- enclosing_intercept(random, which.max(sizes))
  dense <- setdiff(seq_len(nrow(random$Zt)), c(diagonal, outer))
  q <- length(dense)
  if (q > MOST_DENSE_COLUMNS || q * length(diagonal) > MOST_CROSSED_CELLS) {
    stop("the design has too many random effects for cross-products")
  }
  if (!is.null(model.offset(design$fr))) stop("the formula has an offset")

  # Taking the fixed effects out of y changes no likelihood, and keeps the sums of squares small.
  y <- lm.fit(design$X, model.response(design$fr))$residuals
  rest <- rbind(random$Zt[dense, , drop = FALSE], t(design$X), y)
  eliminated <- random$Zt[diagonal, , drop = FALSE]
  places <- random$Lambdat
  places@x <- as.numeric(random$Lind)
  ones <- Matrix::Diagonal(x = rep(length(random$theta) + 1, nrow(rest) - q))
  list(
    rows = length(y),
    random = seq_len(q),
    fixed = q + seq_len(ncol(design$X)),
    own = as.matrix(Matrix::tcrossprod(rest)),
    crossed = as.matrix(Matrix::tcrossprod(eliminated, rest)),
    counts = Matrix::rowSums(eliminated^2),
    scale_place = if (length(diagonal)) places[diagonal[1], diagonal[1]] else 1,
    # A 1 for each of the eliminated levels, in the row of the level that encloses it
    nesting = sign(Matrix::tcrossprod(random$Zt[outer, , drop = FALSE], eliminated)),
    outer_place = if (length(outer)) places[outer[1], outer[1]] else 1,
    # Lambda's transpose for the dense columns, then ones. Each entry is a place in c(theta, 1).
    places = as(Matrix::bdiag(places[dense, dense, drop = FALSE], ones), "generalMatrix")
  )
}

# The deviance at theta, and a function for its gradient in c(theta, sigma).
# Without a sigma, the best one for this theta is taken.
evaluate <- function(products, theta, reml, sigma = NULL) {
  scale <- theta[[products$scale_place]]
  pivots <- scale^2 * products$counts + 1
  remainder <- products$own - crossprod(products$crossed * (scale / sqrt(pivots)))
  outer_scale <- theta[[products$outer_place]]
  outer_counts <- as.numeric(products$nesting %*% (products$counts / pivots))
  outer_crossed <- as.matrix(products$nesting %*% (products$crossed / pivots))
  outer_pivots <- outer_scale^2 * outer_counts + 1
  remainder <- remainder - crossprod(outer_crossed * (outer_scale / sqrt(outer_pivots)))
  lambda <- products$places
  lambda@x <- c(theta, 1)[lambda@x]
  half <- as.matrix(lambda %*% remainder)
  system <- as.matrix(lambda %*% t(half))
  identity <- cbind(products$random, products$random)
  system[identity] <- system[identity] + 1
  root <- chol(system)

  last <- nrow(root)
  counted <- c(products$random, if (reml) products$fixed)
  free <- products$rows - reml * length(products$fixed)
  squares <- root[last, last]^2
  if (is.null(sigma)) sigma <- sqrt(squares / free)
  determinant <- sum(log(pivots)) + sum(log(outer_pivots)) + 2 * sum(log(diag(root)[counted]))

  gradient <- function() {
    # The deviance changes by the trace of `weights` times the change in `system`.
    residual <- backsolve(root, c(rep(0, last - 1), root[last, last]))
    weights <- tcrossprod(residual / sigma)
    if (length(counted)) {
      weights[counted, counted] <- weights[counted, counted] + chol2inv(root, length(counted))
    }
    entries <- Matrix::summary(products$places)
    by_entry <- 2 * colSums(weights[, entries$i, drop = FALSE] * half[, entries$j, drop = FALSE])
    by_theta <- vapply(seq_along(theta), function(k) sum(by_entry[entries$x == k]), 0)
    pulled <- as.matrix(Matrix::crossprod(lambda, weights) %*% lambda)
    # For either intercept, this takes the trace of Z'WZ and the product Z'W(rest), where W is the
    # inverse of the rows' covariance under both intercepts.
    by_scale <- function(scale, trace, crossed) 2 * scale * (trace - sum(crossprod(crossed) * pulled))
    enclosing <- Matrix::t(products$nesting * (outer_scale^2 / outer_pivots))
    trace <- sum(products$counts / pivots) - sum(enclosing * (products$counts / pivots)^2)
    crossed <- (products$crossed - products$counts * as.matrix(enclosing %*% outer_crossed)) / pivots
    by_theta[products$scale_place] <- by_theta[products$scale_place] + by_scale(scale, trace, crossed)
    by_outer <- by_scale(outer_scale, sum(outer_counts / outer_pivots), outer_crossed / outer_pivots)
    by_theta[products$outer_place] <- by_theta[products$outer_place] + by_outer
    c(by_theta, 2 * (free - squares / sigma^2) / sigma)
  }
  list(
    theta = theta,
    deviance = determinant + squares / sigma^2 + free * log(2 * pi * sigma^2),
    covariance = sigma^2 * chol2inv(root[products$fixed, products$fixed, drop = FALSE]),
    gradient = gradient
  )
}

optimise_large <- function(formula, data, reml) {
  design <- lme4::lFormula(formula, data, REML = reml)
  products <- cross_products(design)
  latest <- NULL
  at <- function(theta) {
    if (!identical(theta, latest$theta)) latest <<- evaluate(products, theta, reml)
    latest
  }
  # Unbounded, since the gradient vanishes on lme4's bounds and would hold the search there.
  start <- design$reTrms$theta
  best <- optim(
    start, function(theta) at(theta)$deviance, function(theta) head(at(theta)$gradient(), -1),
    method = "BFGS", control = list(maxit = 2000, reltol = 1e-15, parscale = start * 0 + 0.01)
  )
  if (best$convergence != 0) stop("the search by cross-products did not converge")
  # Each column of a covariance's factor begins at its diagonal, and its sign makes no difference.
  is_diagonal <- design$reTrms$lower == 0
  signs <- ifelse(best$par[is_diagonal] < 0, -1, 1)[cumsum(is_diagonal)]
  list(theta = best$par * signs, deviance = best$value, products = products)
}

# What lmerTest::lmer returns. It stops with the reason if the design or the optimum is in doubt.
fit_large <- function(formula, data, reml) {
  best <- optimise_large(formula, data, reml)
  as_it_is <- lme4::lmerControl(optimizer = NULL, calc.derivs = FALSE)
  model <- lme4::lmer(formula, data, reml, as_it_is, start = list(theta = best$theta))
  model@optinfo$conv$opt <- 0
  if (abs(best$deviance + 2 * logLik(model)) > 1e-3) stop("lme4 has another likelihood than cross-products")

  # Satterthwaite's method needs the covariance of the variance parameters, and how the covariance of
  # the fixed effects changes with them.
  estimate <- c(best$theta, sigma(model))
  last <- length(estimate)
  changes <- lapply(seq_len(last), function(i) {
    step <- 1e-5 * max(abs(estimate[i]), if (i < last) 0.1)
    sides <- lapply(c(step, -step), function(by) {
      x <- replace(estimate, i, estimate[i] + by)
      evaluate(best$products, x[-last], reml, x[last])
    })
    list(
      gradient = (sides[[1]]$gradient() - sides[[2]]$gradient()) / (2 * step),
      covariance = (sides[[1]]$covariance - sides[[2]]$covariance) / (2 * step)
    )
  })
  hessian <- sapply(changes, `[[`, "gradient")
  curvature <- eigen((hessian + t(hessian)) / 2, symmetric = TRUE)
  curved <- curvature$values > 1e-8
  directions <- curvature$vectors[, curved, drop = FALSE]
  # Twice what a further step of Newton's method would take off the deviance
  slope <- evaluate(best$products, best$theta, reml, sigma(model))$gradient()
  left <- sum(crossprod(directions, slope)^2 / curvature$values[curved])
  if (!all(curved) || left > 1e-4) stop("the search by cross-products found no clear minimum")

  result <- as(model, "lmerModLmerTest")
  result@sigma <- sigma(model)
  result@vcov_beta <- as.matrix(vcov(model))
  result@vcov_varpar <- 2 * directions %*% (t(directions) / curvature$values[curved])
  result@Jac_list <- lapply(changes, `[[`, "covariance")
  result
}
