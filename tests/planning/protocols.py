"""A protocol of each kind."""

BASELINES = {"mediator_baseline_correlation": 0.5, "outcome_baseline_correlation": 0.2}
CLUSTERS = {"cluster_size": 20, "icc": 0.05}
TIMED = {"effect_on_outcome": 0.7, "mediator_time": 3, "follow_up": 24, "time_unit": "month"}
KINDS = {
    "numeric": {"effect_on_outcome": 0.3, "covariates": ["Age"], **BASELINES},
    "binary": {"effect_on_outcome": 2, "control_risk": 0.3},
    "binary mediator": {"effect_on_outcome": 3, "control_risk": 0.3, "mediator_share": 0.3, **BASELINES},
    "count": {"effect_on_outcome": 0.7, "control_rate": 2, "follow_up": 2, "dispersion": 0.6},
    "grades": {"effect_on_outcome": 2, "control_shares": (0.2, 0.5, 0.3), "threshold": 3},
    "time": {"median_survival": 18, "accrual": 12, "dropout": 0.1, **TIMED, **BASELINES},
    "competing": {"control_risk": 0.4, "competing_risk": 0.1, "summary": "rmst", **TIMED},
    "clusters": {"effect_on_outcome": 0.4, "cluster_cv": 0.4, **CLUSTERS},
    "groups": {"effect_on_outcome": 2, "control_risk": 0.3, "clustering": "active_arm", **CLUSTERS},
    "sites": {"effect_on_outcome": 0.4, "clustering": "sites", **CLUSTERS},
}
KINDS = {name: {"effect_on_mediator": 0.5, "seed": 1} | terms for name, terms in KINDS.items()}
