"""The regression model: covariates, or a numeric outcome."""
