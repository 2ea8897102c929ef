# The part of check.R for a time to an event. It needs the survival package, which comes with R.
#
# In `outcome`, 0 is censored, 1 the event, and anything higher a competing event. Up to the mediator's time the
# cause-specific hazards are Cox regressions on the covariates, and after it on the mediator too. Each arm has its own
# baseline. They take the hazards to be proportional within an arm, which dpmed does not.

left_early <- function(people, target) {
  people$time < target$mediator_time | (people$time == target$mediator_time & people$outcome > 0)
}

# What an event at each time adds to the mean, and the mean with no event.
worth <- function(times, target) if (target$rmst) pmin(times - target$horizon, 0) else 1 * (times <= target$horizon)
without_event <- function(target) target$rmst * target$horizon

# Aalen-Johansen, which is one less Kaplan-Meier where no event competes: the rise in risk at each time.
incidence <- function(people) {
  times <- sort(unique(people$time))
  count <- function(chosen) as.vector(rowsum(people$weight * chosen, match(people$time, times)))
  at_risk <- rev(cumsum(rev(count(TRUE))))
  free <- cumprod(1 - count(people$outcome > 0) / at_risk)
  data.frame(time = times, rise = c(1, head(free, -1)) * count(people$outcome == 1) / at_risk)
}

crude_time <- function(people, target) {
  found <- incidence(people)
  without_event(target) + sum(worth(found$time, target) * found$rise)
}

# The mean worth of an event between one knot and the next, where the risk rises as the arm's Aalen-Johansen does.
piece_worths <- function(people, knots, target) {
  found <- incidence(people)
  mapply(function(from, to) {
    own <- found[found$time > from & found$time <= to, ]
    if (sum(own$rise) > 0) weighted.mean(worth(own$time, target), own$rise) else worth(to, target)
  }, c(-Inf, head(knots, -1)), knots)
}

# One cause's hazard among the rows `on`. It gives, for an arm and a design, relative risks and the baseline's jumps.
# A slight ridge keeps a rare cause's coefficients finite. It is ten times as tight on the difference between the arms'
# curves, which one arm's events alone would leave far noisier than the estimate that is being checked.
hazard <- function(x, people, on, ended, times) {
  spread <- apply(x[on, , drop = FALSE], 2, sd)
  used <- which(spread > 1e-9)
  spread[attr(x, "between_arms")] <- 10 * spread[attr(x, "between_arms")]
  centre <- colMeans(x[on, used, drop = FALSE])
  scaled <- function(x) scale(x[, used, drop = FALSE], centre, spread[used])
  coefficients <- rep(0, length(used))
  if (length(used) && sum(ended & on) > 1) {
    ridge <- survival::ridge
    strata <- survival::strata
    model <- survival::Surv(people$time, ended) ~ ridge(scaled(x), theta = 0.25, scale = FALSE) + strata(people$arm)
    coefficients <- suppressWarnings(coef(survival::coxph(model, weights = people$weight, subset = on, robust = FALSE)))
  }
  risks <- function(x) exp(drop(scaled(x) %*% coefficients))
  own <- people$weight * risks(x)
  function(arm, new) {
    among <- on & people$arm == arm
    jumps <- vapply(times, function(time) { # Efron's, for ties
      tied <- which(among & ended & people$time == time)
      sum(mean(people$weight[tied]) / (sum(own[among & people$time >= time]) - (seq_along(tied) - 1) * mean(own[tied])))
    }, 0)
    list(risks = risks(new), jumps = jumps)
  }
}

# For each person, under an arm: what the events of one period add to the mean, and the chance of staying through it.
period <- function(design_under, people, on, from, to, target) {
  within <- people$time > from & people$time <= to
  times <- sort(unique(people$time[within & people$outcome > 0]))
  causes <- lapply(list(people$outcome == 1, people$outcome > 1), function(cause) {
    hazard(design_under(people$arm), people, on, within & cause, times)
  })
  lapply(0:1, function(arm) {
    found <- lapply(causes, function(cause) cause(arm, design_under(arm)))
    free <- rep(1, nrow(people))
    added <- 0 * free
    for (at in seq_along(times)) {
      event <- found[[1]]$risks * found[[1]]$jumps[at]
      total <- event + found[[2]]$risks * found[[2]]$jumps[at]
      leaving <- -free * expm1(-total)
      added <- added + worth(times[at], target) * leaving * event / pmax(total, 1e-300)
      free <- free - leaving
    }
    list(added = added, free = free)
  })
}

# As `fitted_means` in check.R.
fitted_times <- function(people, baseline, under, target) {
  early <- period(function(arm) baseline, people, rep(TRUE, nrow(people)), -Inf, target$mediator_time, target)
  late <- period(under, people, people$time > target$mediator_time, target$mediator_time, target$horizon, target)
  lapply(1:2, function(z) without_event(target) + early[[z]]$added + early[[z]]$free * late[[z]]$added)
}

# One arm. Leaving early says nothing of the mediator, so those people's values follow their covariates alone.
impute_timed <- function(people, target) {
  early <- left_early(people, target)
  people <- impute(transform(people, event = 1 * (outcome == 1), order = rank(time)), c("event", "order"))
  people[early, c(mediators_of(people), auxiliary_of(people))] <- NA
  impute(people, NULL)
}
