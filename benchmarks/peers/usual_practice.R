# Usual practice's NIE and its 95% interval in many replicates, from complete cases.
#   Rscript usual_practice.R TRIALS.csv PEER [VALUE]      (columns replicate, z, y, x1, x2, and the mediators m or m1, m2, ...)
# VALUE is the horizon for cox, and the correlation of the errors for linear. Needs r-mediation, r-survival and r-lavaan.
suppressMessages({library(survival); library(MASS); library(mediation); library(lme4)})
args <- commandArgs(TRUE)
value <- as.numeric(args[3])
DRAWS <- 200
jacobi <- diag(0, 15); jacobi[cbind(2:15, 1:14)] <- sqrt(1:14)             # 15 Gauss-Hermite nodes for the mediator's error
rule <- eigen(jacobi, symmetric = TRUE); nodes <- rule$values; weights <- rule$vectors[1, ]^2

# a and b are the coefficients of the mediator's model and the outcome's.
g_formula <- function(d, a, spread, b, mean_at) {
  world <- function(arm) {
    m <- outer(a[["(Intercept)"]] + a[["z"]] * arm + a[["x1"]] * d$x1 + a[["x2"]] * d$x2, spread * nodes, "+")
    mean(mean_at(b[["z"]] + (b[["m"]] + b[["z:m"]]) * m + b[["x1"]] * d$x1 + b[["x2"]] * d$x2, b) %*% weights)
  }
  world(1) - world(0)
}
with_limits <- function(estimate, draws) c(estimate, quantile(draws, c(0.025, 0.975), type = 6))

# As R mediation does, which takes neither an offset nor a mean of grades: coefficients are drawn from their normal law.
simulated <- function(d, fit, b, mean_at) {
  mediator <- lm(m ~ z + x1 + x2, d)
  at <- function(a, b) g_formula(d, a, sigma(mediator), b, mean_at)
  covariance <- vcov(fit)
  draws <- replicate(DRAWS, at(mvrnorm(1, coef(mediator), vcov(mediator)), mvrnorm(1, b, covariance)))
  with_limits(at(coef(mediator), b), draws)
}
mediated <- function(mediator, outcome) mediate(mediator, outcome, treat = "z", mediator = "m", sims = DRAWS)

PEERS <- list(
  cox = function(d) {
    nie <- function(d) {
      mediator <- lm(m ~ z + x1 + x2, d)
      fit <- coxph(Surv(time, y == 1) ~ z * m + x1 + x2, d, model = TRUE)
      base <- basehaz(fit, centered = FALSE)
      hazard <- max(base$hazard[base$time <= value])
      g_formula(d, coef(mediator), sigma(mediator), coef(fit), function(lp, b) 1 - exp(-hazard * exp(lp)))
    }
    with_limits(nie(d), replicate(DRAWS, nie(d[sample(nrow(d), replace = TRUE), ])))
  },
  negbin = function(d) {
    if (is.null(d$years)) d$years <- 1
    fit <- glm.nb(y ~ z * m + x1 + x2 + offset(log(years)), d)
    simulated(d, fit, coef(fit), function(lp, b) exp(b[[1]] + lp))
  },
  polr = function(d) {
    fit <- polr(factor(y) ~ z * m + x1 + x2, d, Hess = TRUE)
    steps <- diff(sort(unique(d$y)))
    mean_grade <- function(lp, b) Reduce(`+`, Map(function(cut, step) step * plogis(lp - cut), b[names(fit$zeta)], steps))
    simulated(d, fit, c(coef(fit), fit$zeta), mean_grade)
  },
  linear = function(d) {
    fit <- mediated(lm(m ~ z + x1 + x2, d), lm(y ~ z * m + x1 + x2, d))
    if (value == 0) return(c(fit$d1, fit$d1.ci))
    shifted <- medsens(fit, rho.by = value, effect.type = "indirect")
    at <- which.min(abs(shifted$rho - value))
    c(shifted$d1[at], shifted$lower.d1[at], shifted$upper.d1[at])
  },
  mixed = function(d) {
    d$clinic <- factor(d$clinic)
    terms <- y ~ z * m + x1 + x2 + (1 | clinic)
    outcome <- if (all(d$y %in% 0:1)) glmer(terms, d, family = binomial) else lmer(terms, d)
    fit <- mediated(lmer(m ~ z + x1 + x2 + (1 | clinic), d), outcome)
    c(fit$d1, fit$d1.ci)
  },
  lavaan = function(d) {
    m <- grep("^m[0-9]", names(d), value = TRUE)
    pairs <- combn(m, 2, paste, collapse = " ~~ ")
    paths <- c(sprintf("%1$s ~ to_%1$s*z + x1 + x2", m), pairs, sprintf("y ~ from_%1$s*%1$s", m), "y ~ z + x1 + x2")
    joint <- paste("nie :=", paste(sprintf("to_%1$s*from_%1$s", m), collapse = " + "))
    found <- lavaan::parameterEstimates(lavaan::sem(c(paths, joint), d))
    unlist(found[found$op == ":=", c("est", "ci.lower", "ci.upper")])
  }
)

trials <- na.omit(read.csv(args[1]))
set.seed(1)
found <- sapply(split(trials, trials$replicate), function(d) unname(suppressMessages(suppressWarnings(PEERS[[args[2]]](d)))))
write.csv(data.frame(replicate = colnames(found), estimate = found[1, ], lower = found[2, ], upper = found[3, ]), stdout(), row.names = FALSE)
