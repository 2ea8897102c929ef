# Two mediators in a linear path model, with percentile intervals from 1,000 bootstrap resamples.
#   Rscript lavaan_baseline.R TRIAL.csv ARM FIRST,SECOND OUTCOME COVARIATE...
# Prints JSON. via_K is the effect by paths that end in mediator K, and first_K by those that start in it.
suppressMessages(library(lavaan))
given <- commandArgs(TRUE)
pair <- unlist(strsplit(given[3], ","))
adjusted <- paste0(" + ", given[-(1:4)], collapse = "")
equations <- c(
  paste0(pair[1], " ~ one*", given[2], adjusted),
  paste0(pair[2], " ~ two*", given[2], " + across*", pair[1], adjusted),
  paste0(given[4], " ~ ", given[2], " + from_one*", pair[1], " + from_two*", pair[2], adjusted),
  "via_1 := one*from_one", "via_2 := (two + one*across)*from_two",
  "first_1 := one*(from_one + across*from_two)", "first_2 := two*from_two", "nie := via_1 + via_2"
)
people <- read.csv(given[1])
set.seed(1)
began <- proc.time()
found <- subset(parameterEstimates(sem(equations, people, se = "bootstrap", bootstrap = 1000)), op == ":=")
numbers <- c(found$est, found$ci.lower, found$ci.upper, sum((proc.time() - began)[1:2]))
keys <- c(outer(found$lhs, c("", "_lower", "_upper"), paste0), "seconds")
cat("{", paste0('"', keys, '": ', numbers, collapse = ", "), "}\n")
