# Reaches the effects with no hidden confounding (chi = 1, or delta = 0) by a route that shares no code with dpmed.
# It needs only base R. Run it in the bundle's folder: Rscript check.R
#
# The route is frequentist. The outcome is regressed on a natural spline of the mediator in each arm, and on the
# covariates. Its predictions under one arm are averaged over the mediator values of either arm, and standardised to
# everyone's covariates. Missing mediators and covariates are filled in by multiple imputation.
#
# How close they should be: the two methods smooth differently, so they cannot agree exactly. Most effects
# lie within half a posterior SD of dpmed's. More than one SD fails the check and needs explaining. Look first at
# a very small trial, poor overlap, strong priors, and the published preset, which shrinks the indirect effect.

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
predicted <- function(x, y, on, new = x, family = gaussian()) {
  coefficients <- suppressWarnings(glm.fit(x[on, , drop = FALSE], y[on], family = family))$coefficients
  family$linkinv(drop(new %*% ifelse(is.na(coefficients), 0, coefficients)))
}

# Chained equations within one arm. Each gap takes the value of someone with nearly the same prediction.
impute <- function(people) {
  columns <- c("mediator", "outcome", covariates_of(people))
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

# r[z + 1, z' + 1] is the mean outcome under arm z, with the mediator that arm z' would give.
four_means <- function(people, outcome_seen, binary) {
  knots <- findInterval(sum(outcome_seen), c(100, 400, 1000))
  at <- unique(quantile(people$mediator, seq_len(knots) / (knots + 1), type = 1, names = FALSE))
  curve <- splines::ns(people$mediator, knots = at[at > min(people$mediator) & at < max(people$mediator)])
  baseline <- design(people, covariates_of(people))
  under <- function(arm) cbind(baseline, arm, curve, arm * curve)
  r <- matrix(NA, 2, 2)
  for (z in 0:1) {
    fitted <- predicted(under(people$arm), people$outcome, outcome_seen, under(z), if (binary) binomial() else gaussian())
    for (given in 0:1) r[z + 1, given + 1] <- mean(predicted(baseline, fitted, people$arm == given))
  }
  r
}

effects_of <- function(people, binary) {
  imputations <- if (anyNA(people[names(people) != "outcome"])) IMPUTATIONS else 1
  r <- Reduce(`+`, replicate(imputations, simplify = FALSE, {
    four_means(unsplit(lapply(split(people, people$arm), impute), people$arm), !is.na(people$outcome), binary)
  })) / imputations
  c(
    total = r[2, 2] - r[1, 1], nde = r[2, 1] - r[1, 1], nie = r[2, 2] - r[2, 1],
    nde_total = r[2, 2] - r[1, 2], nie_pure = r[1, 2] - r[1, 1]
  )
}

targets <- read.csv("results/no_confounding.csv", stringsAsFactors = FALSE)
compared <- do.call(rbind, lapply(split(targets, targets$comparison), function(target) {
  people <- read.csv(sprintf("data/coded_%d.csv", target$comparison[1]))
  found <- unname(effects_of(people, target$binary[1] == 1)[target$effect])
  data.frame(target[c("comparison", "effect")], dpmed = target$mean, R = found, sds_apart = abs(found - target$mean) / target$sd)
}))
decimals <- 2 - floor(log10(max(targets$sd)))
compared$verdict <- cut(compared$sds_apart, c(-Inf, CLOSE, TOO_FAR, Inf), c("close", "acceptable", "TOO_FAR"))
print(transform(compared, dpmed = round(dpmed, decimals), R = round(R, decimals), sds_apart = round(sds_apart, 2)), row.names = FALSE)

if (!isTRUE(all(compared$sds_apart <= TOO_FAR))) {
  cat("Some effects differ by more than one posterior SD.\n")
  if (!interactive()) quit(status = 1)
} else {
  cat("Every effect is within one posterior SD.\n")
}
