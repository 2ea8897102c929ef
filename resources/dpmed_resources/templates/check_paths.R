# The part of check.R for each of several mediators' own effect. `path1` is that of the first in README.txt, and so on.

# The mean under the active arm with the first so many mediators at control is found by regressing the fitted outcome on
# them in the active arm, and averaging that over the control arm. Each step is one mediator's effect.
paths_in_order <- function(people, fitted, baseline, basis, standardised) {
  mediators <- mediators_of(people)
  between <- sapply(seq_len(length(mediators) - 1), function(count) {
    first <- head(mediators, count)
    x <- cbind(baseline, basis(people, first, FALSE), as.matrix(people[cluster_means_of(people, first)]))
    x <- cbind(x, columns_of(supported(further_terms(first, basis), people, x, fitted, people$arm == 1), people, 1))
    standardised(predicted(x, fitted, people$arm == 1, weights = people$weight), 0)
  })
  -diff(c(standardised(fitted, 1), between, standardised(fitted, 0)))
}

# Everyone takes each mediator, under each arm, from its regression on the covariates, with a draw of its own. One mediator then changes
# arm, with the others all at control and all at active. `rises` are what the treatment adds to the clusters' means.
paths_in_parallel <- function(people, fitted_at, baseline, rises) {
  mediators <- mediators_of(people)
  columns <- c(mediators, cluster_means_of(people))
  worlds <- lapply(0:1, function(arm) {
    world <- people[columns]
    donors <- which(people$arm == arm)
    rows <- c(donors, seq_len(nrow(people)))
    for (name in mediators) {
      world[[name]] <- modelled(baseline[rows, , drop = FALSE], people[[name]][rows], seq_along(rows) <= length(donors), is_unordered(name))
    }
    for (column in names(rises)) world[[column]] <- people[[column]] + (arm - people$arm) * rises[[column]]
    world
  })
  swapped <- function(name, others) {
    own <- c(name, cluster_means_of(people, name))
    replace(worlds[[1 + others]], own, worlds[[2 - others]][own])
  }
  regimes <- c(worlds, lapply(mediators, swapped, 0), lapply(mediators, swapped, 1))
  fitted <- matrix(fitted_at(do.call(rbind, regimes))[[2]], nrow(people), length(regimes))
  means <- apply(fitted, 2, weighted.mean, people$weight)
  alone <- matrix(means[-(1:2)], ncol = 2)
  (alone[, 1] - means[1] + means[2] - alone[, 2]) / 2
}
