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
# Several mediators enter one regression, and check_paths.R finds each one's own effect. An unordered mediator enters by
# its levels. With either, or with auxiliary columns, each mediator has a line, and a curve or a product with the arm or
# another mediator is added only if an F test supports it. A moderator multiplies the arm and the mediators.
# Auxiliary columns help to fill in missing values, the outcome among them. They do not inform censoring here, as they do
# in dpmed.
#
# NOT CHECKED: any interval, the links, the dependence between mediators, the four-way split, the effects along a
# moderator, and anything under hidden confounding.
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
TERM_LEVEL <- 0.01
set.seed(1)

covariates_of <- function(people) grep("^(number|category)", names(people), value = TRUE)

mediators_of <- function(people) grep("^mediator", names(people), value = TRUE)
auxiliary_of <- function(people) grep("^auxiliary", names(people), value = TRUE)
is_plain <- function(people) identical(c(mediators_of(people), auxiliary_of(people)), "mediator")
is_unordered <- function(name) endsWith(name, "_category")

# The columns of the clusters' means of these mediators. An unordered one has the share of each level.
cluster_means_of <- function(people, mediators = mediators_of(people)) {
  pattern <- sprintf("^mean_(%s)(_|$)", paste(sub("_category", "", mediators), collapse = "|"))
  grep(pattern, names(people), value = TRUE)
}

# Each person's own value of what such a column is the mean of.
own_part <- function(people, column) {
  name <- strsplit(column, "_")[[1]][-1]
  if (length(name) == 1) people[[name]] else 1 * (people[[paste0(name[1], "_category")]] == as.numeric(name[2]))
}

design <- function(people, columns) {
  parts <- lapply(columns, function(name) {
    values <- people[[name]]
    if (grepl("category", name)) outer(values, sort(unique(values))[-1], "==") * 1 else values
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

# Values for the rows that are not `seen`, each that of someone with nearly the same prediction from x.
matched <- function(x, values, seen) {
  place <- rank(signif(predicted(x, values, seen), 10), ties.method = "random")
  donors <- which(seen)[order(place[seen])]
  nearest <- findInterval(place[!seen], place[donors]) + sample(-1:2, sum(!seen), TRUE)
  values[donors[pmin(pmax(nearest, 1), length(donors))]]
}

# The same from a regression, where leaning on a few donors would be too noisy. Levels are drawn with their fitted
# chances, and anything else is its prediction and someone's residual.
modelled <- function(x, values, seen, unordered) {
  levels <- sort(unique(values[seen]))
  if (unordered || length(levels) <= 2) {
    chances <- sapply(levels, function(level) predicted(x, 1 * (values == level), seen, family = binomial()))[!seen, , drop = FALSE]
    return(levels[max.col(log(chances) - log(rexp(length(chances))), "first")])
  }
  fitted <- predicted(x, values, seen)
  fitted[!seen] + (values - fitted)[seen][sample.int(sum(seen), sum(!seen), TRUE)]
}

# Chained equations within one arm.
impute <- function(people, outcome = "outcome") {
  columns <- c(mediators_of(people), outcome, cluster_means_of(people), auxiliary_of(people), covariates_of(people))
  gaps <- is.na(people[columns])
  incomplete <- columns[colSums(gaps) > 0]
  for (name in incomplete) {
    seen <- people[[name]][!gaps[, name]]
    people[gaps[, name], name] <- if (length(seen)) seen[sample.int(length(seen), sum(gaps[, name]), TRUE)] else 0
  }
  for (round in 1:5) for (name in incomplete[colSums(!gaps[, incomplete, drop = FALSE]) > 0]) {
    seen <- !gaps[, name]
    x <- design(people, setdiff(columns, name))
    # A count's rate must not fall below 0, and so is always matched.
    by_model <- !is_plain(people) && name %in% c(mediators_of(people), auxiliary_of(people), if (!is_counted) outcome)
    people[!seen, name] <- if (by_model) modelled(x, people[[name]], seen, is_unordered(name)) else matched(x, people[[name]], seen)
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

# A function that gives, for any values of some mediators, their lines or, if `curved`, their splines.
basis_of <- function(people, knots) {
  function(values, mediators, curved = TRUE) do.call(cbind, lapply(mediators, function(name) {
    own <- people[[name]]
    if (is_unordered(name)) return(outer(values[[name]], sort(unique(own))[-1], "==") * 1)
    if (!curved) return(cbind(values[[name]] - mean(own)))
    at <- unique(quantile(own, seq_len(knots) / (knots + 1), type = 1, names = FALSE))
    splines::ns(values[[name]], knots = at[at > min(own) & at < max(own)], Boundary.knots = range(own))
  }))
}

# What may be added to these mediators' lines, each as a function of their values and the arm.
further_terms <- function(mediators, basis) {
  line <- function(values, name) basis(values, name, FALSE)
  own <- lapply(mediators, function(name) list(
    function(values, arm) basis(values, name),
    function(values, arm) arm * line(values, name),
    function(values, arm) arm * basis(values, name)
  ))
  pairs <- if (length(mediators) > 1) combn(mediators, 2, simplify = FALSE)
  c(unlist(own), lapply(pairs, function(pair) function(values, arm) {
    do.call(cbind, lapply(asplit(line(values, pair[1]), 2), function(first) as.vector(first) * line(values, pair[2])))
  }))
}

# Those terms that, taken in turn, improve a linear regression of y on x by an F test. Were all kept, they would leave a
# mediator's effect far noisier than the estimate that is being checked.
supported <- function(terms, people, x, y, on) {
  fit <- function(x) lm.wfit(x[on, , drop = FALSE], y[on], people$weight[on])
  error <- function(found) sum(people$weight[on] * found$residuals^2)
  before <- fit(x)
  Filter(function(term) {
    after <- fit(wider <- cbind(x, term(people, people$arm)))
    added <- before$df.residual - after$df.residual
    if (added < 1 || after$df.residual < 1) return(FALSE)
    ratio <- (error(before) / error(after) - 1) * after$df.residual / added
    if (!isTRUE(pf(ratio, added, after$df.residual, lower.tail = FALSE) < TERM_LEVEL)) return(FALSE)
    x <<- wider
    before <<- after
    TRUE
  }, terms)
}

columns_of <- function(terms, values, arm) do.call(cbind, lapply(terms, function(term) term(values, arm)))

# The effects in one filled-in set. r[z + 1, z' + 1] is the mean outcome under arm z, with the mediators that arm z' would
# give. With randomised clusters, a third column has a person's own mediators as under control, and the cluster's means
# as under the active arm.
effects_in <- function(people, outcome_seen, target) {
  mediators <- mediators_of(people)
  around <- cluster_means_of(people)
  informative <- if (is_timed) with(people, outcome == 1 & time > target$mediator_time & time <= target$horizon) else outcome_seen
  of_cluster <- !is.null(people$cluster) && all(sapply(people[mediators], function(own) all(own == ave(own, people$cluster, FUN = min))))
  effective <- if (of_cluster) length(unique(people$cluster[informative])) else sum(informative) / mean(people$weight^2)
  basis <- basis_of(people, findInterval(effective, c(100, 400, 1000)))
  baseline <- design(people, covariates_of(people))
  size <- if (!is.null(people$cluster)) tabulate(people$cluster)[people$cluster]
  if (target$both_arms) for (line in asplit(basis(people, mediators, FALSE), 2)) {
    residuals <- as.vector(line - ave(line, people$arm))
    baseline <- cbind(baseline, ave(residuals, people$cluster), if (mean(size) >= 6) ave(residuals, people$cluster, people$arm))
  }
  moderator <- if (target$moderator) people[[grep(sprintf("^(number|category)%d$", target$moderator), names(people))]]
  standardised <- function(values, arm) {
    weighted.mean(predicted(baseline, values, people$arm == arm, weights = people$weight), people$weight)
  }
  if (!is_plain(people)) {
    x <- cbind(baseline, people$arm, basis(people, mediators, FALSE), as.matrix(people[around]))
    on <- if (is_timed) !left_early(people, target) else outcome_seen
    terms <- supported(further_terms(mediators, basis), people, x, if (is_timed) 1 * informative else people$outcome, on)
  }
  # The means under both arms at these values of the mediators, which may go through the people several times over.
  fitted_at <- function(new) {
    under <- function(arm) {
      values <- if (length(arm) == 1) new else people
      curve <- if (is_plain(people)) basis(values, mediators) else matrix(0, nrow(values), 0)
      lines <- basis(values, mediators, FALSE)
      x <- cbind(
        baseline[rep_len(seq_len(nrow(people)), nrow(values)), , drop = FALSE], arm, curve, arm * curve,
        if (!is_plain(people)) cbind(lines, columns_of(terms, values, arm)),
        if (length(moderator)) (moderator - mean(moderator)) * cbind(arm, lines),
        # Within arms, since the treatment may itself set a cluster's size.
        if (length(around)) cbind(as.matrix(values[around]), (sqrt(size) - ave(sqrt(size), people$arm)) * lines)
      )
      structure(x, between_arms = ncol(baseline) + 1 + ncol(curve) + seq_len(ncol(curve)))
    }
    if (is_timed) fitted_times(people, baseline, under, target) else fitted_means(people, under, outcome_seen, target)
  }
  fitted <- fitted_at(people)
  r <- sapply(0:1, function(given) sapply(fitted, standardised, given))
  rises <- sapply(around, function(column) diff(sapply(0:1, function(arm) standardised(own_part(people, column), arm))))
  if (length(around)) {
    moved <- people
    for (column in around) moved[[column]] <- people[[column]] + rises[[column]]
    r <- cbind(r, sapply(fitted_at(moved), standardised, 0))
  }
  if (length(mediators) == 1) return(contrasts_of(r))
  paths <- if (target$ordered) paths_in_order(people, fitted[[2]], baseline, basis, standardised) else paths_in_parallel(people, fitted_at, baseline, rises)
  c(contrasts_of(r), setNames(paths, paste0("path", seq_along(paths))))
}

contrasts_of <- function(r) {
  c(
    total = r[2, 2] - r[1, 1], nde = r[2, 1] - r[1, 1], nie = r[2, 2] - r[2, 1],
    nde_total = r[2, 2] - r[1, 2], nie_pure = r[1, 2] - r[1, 1],
    if (ncol(r) > 2) c(nie_individual = r[2, 2] - r[2, 3], nie_spillover = r[2, 3] - r[2, 1])
  )
}

effects_of <- function(people, target) {
  informed <- length(auxiliary_of(people)) > 0
  is_drawn <- informed || (length(mediators_of(people)) > 1 && !target$ordered)
  rounds <- if (is_drawn || anyNA(people[c(mediators_of(people), covariates_of(people))])) IMPUTATIONS else 1
  fill <- if (is_timed) function(arm) impute_timed(arm, target) else impute
  rowMeans(replicate(rounds, {
    effects_in(unsplit(lapply(split(people, people$arm), fill), people$arm), informed | !is.na(people$outcome), target)
  }))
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
is_counted <- targets$family[1] == "count"
if (is_timed) source("check_time.R")
if (file.exists("check_paths.R")) source("check_paths.R")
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
  cat("Every effect above is as close as it should be. The top of check.R says what it does not check.\n")
}
