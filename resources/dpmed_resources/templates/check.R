# Reaches the effects with no hidden confounding (chi = 1, or delta = 0) by a route that shares no code with dpmed.
# It needs only R as it comes. Run it in the bundle's folder: Rscript check.R
#
# The route is frequentist. The outcome is regressed on a natural spline of the mediator in each arm, and on the
# covariates. Its predictions under one arm are averaged over the mediator values of either arm, and standardised to
# everyone's covariates. Missing mediators and covariates are filled in by multiple imputation. A count's
# regression is quasi-Poisson, that of grades is of their score or their threshold, and check_time.R has that of a time.
#
# Sampling weights enter every regression of the outcome and every average. Randomised clusters add the cluster's mean
# mediator to the outcome's regression, which gives `nie_individual` and `nie_spillover`, and a slope that follows its size.
# Clusters that hold both arms add that mean to the covariates, so that the mediator's effect is found within them.
# Except for a time, a random intercept is the working covariance. Only the estimates are checked, and not their intervals.
#
# Data that were imputed beforehand have a column `set`. Each set is analysed alone, and the estimates are averaged, as in
# Rubin's rules. The pooled variance is not checked.
#
# For a count, grades or a time, `total_crude` is the difference between the arms' own rates, scores, shares or
# Kaplan-Meier (Aalen-Johansen) curves. It ignores the covariates and why values are missing or censored, so it never
# fails the check.
# Rows that end in `_from_draws` apply the horizon or the threshold to dpmed's curves, and must agree almost exactly.
#
# How close they should be: the two methods smooth differently, so they cannot agree exactly. Most effects
# lie within half a posterior SD of dpmed's. More than one SD fails the check and needs explaining. Look first at
# a very small trial, an arm with few events, poor overlap, strong priors, and the published preset, which shrinks the
# indirect effect.

CLOSE <- 0.5
TOO_FAR <- 1
IMPUTATIONS <- 40
set.seed(1)

covariates_of <- function(people) grep("^(number|category)", names(people), value = TRUE)

design <- function(people, columns) {
  parts <- lapply(columns, function(name) {
    values <- people[[name]]
    if (startsWith(name, "category")) outer(values, sort(unique(values))[-1], "==") * 1 else values
  })
  do.call(cbind, c(list(rep(1, nrow(people))), parts))
}

# Fitted on the rows `on`, and predicted for the rows of `new`. A column that adds nothing is dropped.
predicted <- function(x, y, on, new = x, family = gaussian(), weights = rep(1, nrow(x))) {
  coefficients <- suppressWarnings(glm.fit(x[on, , drop = FALSE], y[on], weights[on], family = family))$coefficients
  family$linkinv(drop(new %*% ifelse(is.na(coefficients), 0, coefficients)))
}

# Estimating equations with a random intercept as their working covariance. Each arm's intercept is then fitted again
# without it, so that people count equally. The coefficients are marginal, so predictions need no cluster effects.
predicted_in_clusters <- function(x, people, on, new, arm, family, weights) {
  x <- x[on, , drop = FALSE]
  y <- people$outcome[on]
  weights <- weights[on]
  cluster <- as.integer(factor(people$cluster[on]))
  coefficients <- suppressWarnings(glm.fit(x, y, weights, family = family))$coefficients
  known <- function(values) ifelse(is.na(values), 0, values)
  for (round in 1:8) {
    predictor <- drop(x %*% known(coefficients))
    residuals <- (y - family$linkinv(predictor)) / family$mu.eta(predictor)
    precisions <- weights * family$mu.eta(predictor)^2 / family$variance(family$linkinv(predictor))
    totals <- drop(rowsum(precisions, cluster))
    means <- function(values) (rowsum(precisions * values, cluster) / totals)[cluster, ]
    within <- sum(precisions * (residuals - means(residuals))^2) / max(length(y) - length(totals), 1)
    between <- max(sum(precisions * means(residuals)^2) - length(totals) * within, 0) / sum(totals)
    taken <- (1 - 1 / sqrt(1 + totals * if (within > 1e-12) between / within else 0))[cluster]
    working <- predictor + residuals
    coefficients <- lm.wfit(x - taken * means(x), working - taken * means(working), precisions)$coefficients
  }
  arms <- outer(people$arm[on], 0:1, "==") * 1
  intercepts <- suppressWarnings(glm.fit(arms, y, weights, offset = drop(x %*% known(coefficients)), family = family))
  family$linkinv(drop(new %*% known(coefficients)) + intercepts$coefficients[arm + 1])
}

# Chained equations within one arm. Each gap takes the value of someone with nearly the same prediction.
impute <- function(people, outcome = "outcome") {
  columns <- c("mediator", outcome, intersect("mean_mediator", names(people)), covariates_of(people))
  gaps <- is.na(people[columns])
  incomplete <- columns[colSums(gaps) > 0]
  for (name in incomplete) {
    seen <- people[[name]][!gaps[, name]]
    people[gaps[, name], name] <- if (length(seen)) seen[sample.int(length(seen), sum(gaps[, name]), TRUE)] else 0
  }
  for (round in 1:5) for (name in incomplete[colSums(!gaps[, incomplete, drop = FALSE]) > 0]) {
    seen <- !gaps[, name]
    score <- predicted(design(people, setdiff(columns, name)), people[[name]], seen)
    place <- rank(signif(score, 10), ties.method = "random")
    donors <- which(seen)[order(place[seen])]
    nearest <- findInterval(place[!seen], place[donors]) + sample(-1:2, sum(!seen), TRUE)
    people[!seen, name] <- people[donors[pmin(pmax(nearest, 1), length(donors))], name]
  }
  people
}

# What each person adds to the mean that is compared: a grade's score or whether it is reached, or a count's rate.
compared_outcome <- function(people, target) {
  if (!is.null(target$threshold)) return(1 * (people$outcome >= target$threshold))
  if (!is.null(people$score)) people$score else people$outcome / people$exposure
}

# A list of each person's mean outcome under the control arm and under the active one, at their own mediator.
fitted_means <- function(people, under, outcome_seen, target) {
  family <- if (target$binary) binomial() else if (target$family == "count") quasipoisson() else gaussian()
  weights <- people$exposure * people$weight
  x <- under(people$arm)
  lapply(0:1, function(z) {
    if (is.null(people$cluster)) return(predicted(x, people$outcome, outcome_seen, under(z), family, weights))
    predicted_in_clusters(x, people, outcome_seen, under(z), z, family, weights)
  })
}

# r[z + 1, z' + 1] is the mean outcome under arm z, with the mediator that arm z' would give. With randomised clusters, a
# third column has a person's own mediator as under control, and the cluster's mean as under the active arm.
four_means <- function(people, outcome_seen, target) {
  informative <- if (is_timed) with(people, outcome == 1 & time > target$mediator_time & time <= target$horizon) else outcome_seen
  of_cluster <- !is.null(people$cluster) && all(people$mediator == ave(people$mediator, people$cluster, FUN = min))
  effective <- if (of_cluster) length(unique(people$cluster[informative])) else sum(informative) / mean(people$weight^2)
  knots <- findInterval(effective, c(100, 400, 1000))
  at <- unique(quantile(people$mediator, seq_len(knots) / (knots + 1), type = 1, names = FALSE))
  curve <- splines::ns(people$mediator, knots = at[at > min(people$mediator) & at < max(people$mediator)])
  baseline <- design(people, covariates_of(people))
  size <- if (!is.null(people$cluster)) tabulate(people$cluster)[people$cluster]
  if (target$both_arms) {
    residuals <- people$mediator - ave(people$mediator, people$arm)
    baseline <- cbind(baseline, ave(residuals, people$cluster), if (mean(size) >= 6) ave(residuals, people$cluster, people$arm))
  }
  # Within arms, since the treatment may itself set a cluster's size.
  by_size <- if (!is.null(people$mean_mediator)) (sqrt(size) - ave(sqrt(size), people$arm)) * (people$mediator - mean(people$mediator))
  standardised <- function(values, arm) {
    weighted.mean(predicted(baseline, values, people$arm == arm, weights = people$weight), people$weight)
  }
  # Each person's means under both arms, with their cluster's mean mediator moved by as much as `shift`.
  fitted_with <- function(shift) {
    under <- function(arm) {
      around <- people$mean_mediator + if (length(arm) == 1) shift else 0
      x <- cbind(baseline, arm, curve, arm * curve, if (length(around)) cbind(around, by_size))
      structure(x, between_arms = ncol(baseline) + 1 + ncol(curve) + seq_len(ncol(curve)))
    }
    if (is_timed) fitted_times(people, baseline, under, target) else fitted_means(people, under, outcome_seen, target)
  }
  fitted <- fitted_with(0)
  r <- sapply(0:1, function(given) sapply(fitted, standardised, given))
  if (is.null(people$mean_mediator)) return(r)
  cbind(r, sapply(fitted_with(standardised(people$mediator, 1) - standardised(people$mediator, 0)), standardised, 0))
}

contrasts_of <- function(r) {
  c(
    total = r[2, 2] - r[1, 1], nde = r[2, 1] - r[1, 1], nie = r[2, 2] - r[2, 1],
    nde_total = r[2, 2] - r[1, 2], nie_pure = r[1, 2] - r[1, 1],
    if (ncol(r) > 2) c(nie_individual = r[2, 2] - r[2, 3], nie_spillover = r[2, 3] - r[2, 1])
  )
}

effects_of <- function(people, target) {
  imputations <- if (anyNA(people[c("mediator", covariates_of(people))])) IMPUTATIONS else 1
  fill <- if (is_timed) function(arm) impute_timed(arm, target) else impute
  contrasts_of(Reduce(`+`, replicate(imputations, simplify = FALSE, {
    four_means(unsplit(lapply(split(people, people$arm), fill), people$arm), !is.na(people$outcome), target)
  })) / imputations)
}

# One arm's own mean, with no model.
crude <- function(people, target) {
  if (is_timed) crude_time(people, target) else weighted.mean(people$outcome, people$exposure * people$weight, na.rm = TRUE)
}

# The effects again from dpmed's draws of the whole curve: the risk by each knot, or the chance of each grade or above.
from_draws <- function(curves, people, target) {
  knots <- sort(unique(curves$knot))
  scores <- people$score[match(c(min(people$outcome, na.rm = TRUE), knots), people$outcome)]
  r <- matrix(NA, 2, 2)
  for (z in 0:1) for (given in 0:1) {
    curve <- tapply(as.numeric(curves[[sprintf("r%d%d", z, given)]]), curves$knot, mean)
    r[z + 1, given + 1] <- if (is_timed) {
      sum(piece_worths(people[people$arm == z, ], knots, target) * diff(c(0, curve)))
    } else if (is.null(target$threshold)) {
      sum(diff(scores) * curve)
    } else {
      curve[knots >= target$threshold][1]
    }
  }
  contrasts_of(r)
}

targets <- read.csv("results/no_confounding.csv", stringsAsFactors = FALSE)
is_timed <- targets$family[1] == "time_to_event"
if (is_timed) source("check_time.R")
compared <- do.call(rbind, lapply(split(targets, targets$comparison), function(wanted) {
  target <- as.list(wanted[1, ])
  beside <- function(found, suffix = "", close = CLOSE, limit = TOO_FAR) {
    own <- wanted[wanted$effect %in% names(found), ]
    found <- unname(found[own$effect])
    apart <- abs(found - own$mean) / own$sd
    verdict <- ifelse(apart <= close, "close", ifelse(apart > limit, "TOO_FAR", if (is.finite(limit)) "acceptable" else "differs"))
    data.frame(comparison = own$comparison, effect = paste0(own$effect, suffix), dpmed = own$mean, R = found, sds_apart = apart, verdict)
  }
  people <- read.csv(sprintf("data/coded_%d.csv", target$comparison))
  people$weight <- if (is.null(people$weight)) 1 else people$weight / mean(people$weight)
  coded <- people
  people$exposure <- if (is.null(people$exposure)) 1 else ifelse(is.na(people$outcome), 1, people$exposure)
  people$outcome <- compared_outcome(people, target)
  sets <- if (is.null(people$set)) list(people) else split(people, people$set)
  rows <- beside(rowMeans(sapply(sets, effects_of, target)))
  if (!target$family %in% c("binary", "numeric")) {
    total <- unname(diff(sapply(split(people, people$arm), crude, target)))
    rows <- rbind(rows, beside(c(total = total), "_crude", limit = Inf))
  }
  if (file.exists(path <- sprintf("results/curves_%d.csv", target$comparison))) {
    curves <- read.csv(path)
    # Between two knots dpmed also draws the share of the risk that has come, so the means differ by Monte Carlo error.
    allowed <- 0.01 + is_timed * 4 / sqrt(sum(curves$knot == curves$knot[1]))
    rows <- rbind(rows, beside(from_draws(curves, coded, target), "_from_draws", allowed, allowed))
  }
  rows
}))
decimals <- 2 - floor(log10(max(targets$sd)))
options(width = 120)
print(transform(compared, dpmed = round(dpmed, decimals), R = round(R, decimals), sds_apart = round(sds_apart, 2)), row.names = FALSE)

if (!isTRUE(all(compared$verdict != "TOO_FAR"))) {
  cat("Some effects differ by more than is allowed.\n")
  if (!interactive()) quit(status = 1)
} else {
  cat("Every effect is as close as it should be.\n")
}
