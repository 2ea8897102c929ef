"""A small trial that has a round's features, and the settings that analyse it."""

import numpy as np
import pandas as pd

from tests.combinations.features import COUNTS, TIMES

PER_ARM, PER_CLUSTER, SETS = 96, 8, 2
MEDIATOR_TIME, END = 1.0, 12.0
ARMS = np.array(["Placebo", "Low dose", "High dose"])
GRADES, USES, ROUTES = ["Mild", "Moderate", "Severe", "Extreme"], ["Seldom", "Often", "Always"], ["Bus", "Car", "Foot"]
COLUMNS = {"numeric": "score", "binary": "adhered", "graded": "use", "unordered": "route"}
FIXED_AT = {"score": 10, "adhered": "Yes", "use": "Often", "route": "Car"}
LABELS = {
    "arm": "Treatment group", "score": "Activity score", "adhered": "Took the tablets", "use": "Use of the diary",
    "route": "Means of travel", "y": "Symptoms at week 12", "age": "Age", "sex": "Sex", "region": "Region",
    "centre": "Centre", "weight": "Sampling weight", "visit": "Score at week 8", "follow_up": "Follow-up",
    "observed": "Time observed", "severity": "Baseline severity",
}  # fmt: skip
AWKWARD = " <b>&amp; $x_1^{$ 50% {0} \\n St. John's “é” Жж"


def _standardised(values):
    return (values - values.mean()) / values.std()


def _clusters(kind, arm, rng):
    """Each person's number, and the label that the file gives it."""
    groups = np.arange(len(arm)) // PER_CLUSTER
    if kind == "sites":
        groups = np.arange(len(arm)) % 8
    elif kind != "randomised":
        groups = np.where((arm > 0) & (kind == "one_arm"), groups, len(arm) + np.arange(len(arm)))
    labels = pd.Series([f"C{group}" for group in groups]).where(groups < len(arm))
    return labels, rng.normal(0, 0.25, 2 * len(arm))[groups]


def _mediators(shared, rng):
    def latent():
        return shared + rng.normal(size=len(shared))

    routes = np.argmax(rng.gumbel(size=(len(shared), 3)) + np.outer(shared, [0, 1, -0.5]), axis=1)
    codes = {"score": latent(), "adhered": 1 * (latent() > 0.3), "use": np.digitize(latent(), [-0.2, 0.8])}
    columns = {
        "score": (10 + 2 * codes["score"]).round(1),
        "adhered": np.take(["No", "Yes"], codes["adhered"]),
        "use": np.take(USES, codes["use"]),
        "route": np.take(ROUTES, routes),
    }
    return columns, codes | {"route": 1 * (routes == 1)}


def _outcome(kind, linear, rng):
    size = len(linear)
    latent = linear + rng.normal(size=size)
    if kind == "binary":
        return {"y": np.where(latent > 0.2, "Yes", "No")}, {"event": "Yes"}
    if kind == "numeric":
        return {"y": (50 + 8 * latent).round(1)}, {}
    if kind == "ordinal":
        stated = {"outcome_type": "ordinal", "outcome_order": GRADES}
        return {"y": np.take(GRADES, np.digitize(latent, [-0.8, 0, 0.8]))}, stated
    if kind in COUNTS:
        observed = rng.uniform(0.5, 2, size).round(2) if kind == "rate" else np.ones(size)
        columns = {"y": rng.poisson(2 * observed * np.exp(0.5 * linear)), "observed": observed}
        return columns, {"outcome_type": "count", "exposure": "observed" if kind == "rate" else None}
    ends = {"Relapse": rng.exponential(10 * np.exp(-linear)), "Censored": rng.exponential(40, size).clip(max=END)}
    ends = pd.DataFrame(ends | ({"Death": rng.exponential(30, size)} if kind == "competing" else {}))
    stated = {"time": "follow_up", "event": "Relapse", "mediator_time": MEDIATOR_TIME, "competing": list(ends)[2:]}
    return {"y": ends.idxmin(axis=1), "follow_up": ends.min(axis=1).round(2)}, stated


def _with_gaps(frame, chosen, mediators, rng):
    """A status may be blank only where that counts as censored."""
    columns = [*mediators, "age", "visit"] + ["y"] * (chosen["outcome"] not in TIMES or chosen["missing"] == "no_event")
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < 0.07) for name in columns})


def _stacked(frame, mediators, rng):
    """In each set, the same few people take their mediators from others."""
    imputed, sets = np.flatnonzero((rng.random(len(frame)) < 0.1) & frame[mediators].notna().all(axis=1)), []
    for number in range(1, SETS + 1):
        sets.append(frame.assign(imp=number))
        sets[-1].loc[imputed, mediators] = frame.loc[rng.permutation(imputed), mediators].set_axis(imputed)
    return pd.concat(sets, ignore_index=True)


def _roles(chosen, mediators):
    roles = {"treatment": "arm", "control": "Placebo", "outcome": "y", "mediator": mediators, "model": chosen["model"]}
    columns = {
        "covariates": ["age", "sex"], "auxiliary": ["visit"], "moderator": "severity", "subgroup": "region",
        "weights": "weight", "imputation": "imp",
    }  # fmt: skip
    roles |= {role: column for role, column in columns.items() if chosen[role]}
    optional = {
        "paths": len(mediators) > 1 and chosen["mediator"],
        "mediator_order": "use" in mediators and USES,
        "cluster": chosen["cluster"] != "none" and "centre",
        "pool": chosen["arms"] == "pooled" and {"Either dose": list(ARMS[1:])},
        "missing": chosen["missing"] != "none" and chosen["missing"],
    }
    return roles | {role: value for role, value in optional.items() if value}


def _sensitivity(chosen, mediators, rng):
    def one_of(*values):
        return values[rng.integers(len(values))]

    summaries = {"horizon": {"horizon": 6}, "rmst": {"horizon": 7.5, "summary": "rmst"}}
    settings = (summaries | {"threshold": {"threshold": "Severe"}}).get(chosen["summary"], {})
    if chosen["confounding"]:
        settings["confounding"] = one_of(0.2, -0.3, (0, 0.3))
        settings["confounded"] = one_of(None, mediators[-1]) if len(mediators) > 1 else None
    if chosen["tilt"] != "none":
        settings[chosen["tilt"]] = one_of(1.3, 0.7, (1, 1.5))
    if chosen["missing_shift"]:
        settings["missing_shift"] = one_of((0, -0.5), (0.4, 0), (0.3, -0.3))
    if chosen["fixed_at"]:
        settings["fixed_at"] = [FIXED_AT[name] for name in mediators]
    return settings | {"scale": chosen["scale"]}


def _words(chosen):
    if chosen["words"] == "none":
        return {}
    tail = AWKWARD * (chosen["words"] == "awkward")
    active = "Either dose" if chosen["arms"] == "pooled" else "Low dose"
    return {
        "labels": {name: label + tail for name, label in LABELS.items()},
        "arm_labels": {"Placebo": f"Usual care{tail}", active: f"Coaching{tail}"},
        "units": {"score": "points", "age": "years", "follow_up": "months", "observed": "years", "severity": "mm"}
        | ({"y": "mg/dL"} if chosen["outcome"] == "numeric" else {}),
        "title": f"The coaching trial{tail}",
        "authors": [f"The trial's statisticians{tail}"],
    }


def invented(chosen, seed):
    """The table and the keywords of `analyze`. Either link may be strong, of either sign, or nil."""
    rng = np.random.default_rng(seed)
    arm = np.repeat(np.arange(2 if chosen["arms"] == "two" else 3), PER_ARM)
    size, treated = len(arm), arm > 0
    first_link, second_link, direct = rng.choice([0.6, 0.6, -0.6, 0], 3)
    age, severity = rng.normal(size=(2, size))
    centre, of_centre = _clusters(chosen["cluster"], arm, rng)
    columns, codes = _mediators(first_link * treated + 0.2 * age + of_centre, rng)
    if chosen["mediator"] in COLUMNS:
        mediators = [COLUMNS[chosen["mediator"]]]
    else:
        # χ and δ need an order in each of the mediators.
        names = [name for name in codes if name != "route" or chosen["tilt"] == "none"]
        mediators = rng.permutation(names)[: 2 if chosen["mediator"] == "separate" else rng.integers(2, 4)].tolist()
    if rng.random() < 0.15:  # the arms hardly overlap, so effects through the score are withheld
        columns["score"] = columns["score"] + 12 * treated
    through = _standardised(sum(_standardised(codes[name]) for name in mediators))
    linear = second_link * through + direct * (treated - 0.5) + 0.2 * (age + severity) + of_centre
    outcome, stated = _outcome(chosen["outcome"], linear, rng)
    frame = pd.DataFrame({"follow_up": END, "observed": 1.0} | columns | outcome).assign(
        arm=ARMS[arm],
        age=(55 + 9 * age).round(),
        severity=(40 + 10 * severity).round(1),
        sex=rng.choice(["Female", "Male"], size),
        region=rng.choice(["North", "South"], size),
        visit=(linear + rng.normal(size=size)).round(2),
        centre=centre,
        weight=rng.uniform(0.5, 2, size).round(2),
    )
    if chosen["missing"] != "none":
        frame = _with_gaps(frame, chosen, mediators, rng)
    if chosen["outcome"] in TIMES:
        frame[mediators] = frame[mediators].mask(frame.follow_up <= MEDIATOR_TIME)
    if chosen["imputation"]:
        frame = _stacked(frame, mediators, rng)
    settings = _roles(chosen, mediators) | stated | _sensitivity(chosen, mediators, rng) | _words(chosen)
    return frame, settings | {"better": chosen["better"], "seed": seed}
