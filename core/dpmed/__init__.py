"""Bayesian nonparametric mediation analysis of randomised trials."""
