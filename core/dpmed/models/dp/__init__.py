"""The Dirichlet-process model: a binary outcome and no covariates."""
