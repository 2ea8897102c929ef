# Usual practice's estimate of the NIE in many replicates: a linear mediator model, an outcome model with an
# arm-by-mediator term, complete cases, and the g-formula. The outcome's is Cox's, negative binomial or proportional odds.
#   Rscript endpoints_baseline.R TRIALS.csv cox|negbin|polr HORIZON       (columns replicate, z, m, y, x1, x2; time; years)
suppressMessages({library(survival); library(MASS)})
args <- commandArgs(TRUE)
jacobi <- diag(0, 15); jacobi[cbind(2:15, 1:14)] <- sqrt(1:14)             # 15 Gauss-Hermite nodes for the mediator's error
rule <- eigen(jacobi, symmetric = TRUE); nodes <- rule$values; weights <- rule$vectors[1, ]^2
nie <- function(d) {
  mediator <- lm(m ~ z + x1 + x2, d)
  if (is.null(d$years)) d$years <- 1
  fit <- switch(args[2],
    cox = coxph(Surv(time, y == 1) ~ z * m + x1 + x2, d),
    negbin = glm.nb(y ~ z * m + x1 + x2 + offset(log(years)), d),
    polr = polr(factor(y) ~ z * m + x1 + x2, d))
  if (args[2] == "cox") base <- basehaz(fit, centered = FALSE)
  mean_at <- switch(args[2],
    cox = function(lp) 1 - exp(-max(base$hazard[base$time <= as.numeric(args[3])]) * exp(lp)),
    negbin = function(lp) exp(coef(fit)[[1]] + lp),
    polr = function(lp) Reduce(`+`, Map(function(cut, step) step * plogis(lp - cut), fit$zeta, diff(sort(unique(d$y))))))
  b <- coef(fit)
  world <- function(arm) {
    m <- outer(predict(mediator, transform(d, z = arm)), sigma(mediator) * nodes, "+")
    mean(mean_at(b[["z"]] + (b[["m"]] + b[["z:m"]]) * m + b[["x1"]] * d$x1 + b[["x2"]] * d$x2) %*% weights)
  }
  world(1) - world(0)
}
trials <- na.omit(read.csv(args[1]))
found <- sapply(split(trials, trials$replicate), function(d) tryCatch(suppressWarnings(nie(d)), error = function(e) NA))
write.csv(data.frame(replicate = names(found), estimate = found), stdout(), row.names = FALSE)
