"""The features that a round chooses among, what is refused, and rounds in which every two features meet."""

import random
from itertools import combinations, product

# The first of each is the plainest, and goes with everything once the first two features are chosen.
FEATURES = {
    "outcome": ("binary", "numeric", "count", "rate", "ordinal", "time", "competing"),
    "summary": ("usual", "horizon", "rmst", "threshold"),
    "mediator": ("numeric", "binary", "graded", "unordered", "parallel", "ordered", "separate"),
    "cluster": ("none", "randomised", "sites", "one_arm"),
    "weights": (False, True),
    "imputation": (False, True),
    "covariates": (False, True),
    "auxiliary": (False, True),
    "moderator": (False, True),
    "subgroup": (False, True),
    "arms": ("two", "three", "pooled"),
    "missing": ("none", "at_random", "complete_cases", "no_event"),
    "model": ("auto", "regression", "dp"),
    "confounding": (False, True),
    "tilt": ("none", "chi", "delta"),
    "missing_shift": (False, True),
    "scale": ("difference", "standardised", "risk_ratio", "odds_ratio", "hazard_ratio", "rate_ratio", "rmst_ratio"),
    "fixed_at": (False, True),
    "words": ("none", "plain", "awkward"),
    "better": (None, "higher", "lower", "later", "sooner"),
}
TIMES, COUNTS, YES = ("time", "competing"), ("count", "rate"), (True,)
ODDS_AND_RISK, TOGETHER = ("risk_ratio", "odds_ratio"), ("parallel", "ordered")


def other_than(feature, *values):
    return tuple(value for value in FEATURES[feature] if value not in values)


def for_chances_alone(**choice):
    """Refused with each mean that is not a chance."""
    return [
        {"outcome": ("numeric", *COUNTS)} | choice,
        {"outcome": ("ordinal",), "summary": ("usual",)} | choice,
        {"summary": ("rmst",)} | choice,
    ]


# By the field that the error names: a round is refused if it makes every choice of one of these.
REFUSED = {
    "horizon": [{"summary": ("horizon", "rmst"), "outcome": other_than("outcome", *TIMES)}],
    "threshold": [{"summary": ("threshold",), "outcome": other_than("outcome", "ordinal")}],
    "missing": [{"missing": ("no_event",), "outcome": other_than("outcome", "binary", *TIMES)}],
    "model": [
        {"model": ("dp",), feature: values}
        for feature, values in {
            "outcome": other_than("outcome", "binary"),
            "mediator": ("unordered", *TOGETHER),
            "cluster": other_than("cluster", "none"),
            **dict.fromkeys(("weights", "covariates", "auxiliary", "moderator"), YES),
        }.items()
    ],
    "confounding": [{"confounding": YES, "tilt": ("chi", "delta")}],
    "chi": [*for_chances_alone(tilt=("chi",)), {"tilt": ("chi",), "mediator": ("unordered", *TOGETHER)}],
    "delta": [
        {"tilt": ("delta",), "outcome": ("binary",)},
        {"tilt": ("delta",), "outcome": TIMES, "summary": ("usual", "horizon")},
        {"tilt": ("delta",), "summary": ("threshold",)},
        {"tilt": ("delta",), "mediator": ("unordered", *TOGETHER)},
    ],
    "scale": [
        *for_chances_alone(scale=ODDS_AND_RISK),
        {"scale": ("standardised",), "outcome": other_than("outcome", "numeric")},
        {"scale": ("rate_ratio",), "outcome": other_than("outcome", *COUNTS)},
        {"scale": ("hazard_ratio",), "outcome": other_than("outcome", *TIMES)},
        {"scale": ("hazard_ratio",), "summary": ("rmst",)},
        {"scale": ("rmst_ratio",), "summary": other_than("summary", "rmst")},
    ],
    "better": [
        {"better": ("higher", "lower"), "outcome": TIMES},
        {"better": ("later", "sooner"), "outcome": other_than("outcome", *TIMES)},
    ],
}
# Each multiplies the number of fits, and so is chosen only where it meets a new pair.
COSTLY = {("subgroup", True), ("arms", "three"), ("mediator", "separate"), ("imputation", True)}
PAIRS = [
    ((one, first), (other, second))
    for one, other in combinations(FEATURES, 2)
    for first, second in product(FEATURES[one], FEATURES[other])
]


def refusing_fields(chosen):
    """Of a round, or of the part that is chosen so far."""
    return {
        field
        for field, rules in REFUSED.items()
        for rule in rules
        if rule.keys() <= chosen.keys() and all(chosen[feature] in rule[feature] for feature in rule)
    }


def pairs_in(chosen):
    return set(combinations(((feature, chosen[feature]) for feature in FEATURES), 2))


def completed(chosen, preferred=lambda feature, chosen: FEATURES[feature]):
    """A round that is not refused and holds these choices, or None. `preferred` orders a feature's values."""
    if refusing_fields(chosen):
        return None
    if (feature := next((each for each in FEATURES if each not in chosen), None)) is None:
        return chosen
    found = (completed(chosen | {feature: value}, preferred) for value in preferred(feature, chosen))
    return next(filter(None, found), None)


def covering_rounds():
    """Each pair that is allowed, in a round that is not refused, by greedy search (Cohen et al., 1997)."""
    rng, rounds = random.Random(0), []
    wanted = {frozenset(pair) for pair in PAIRS}

    def preferred(feature, chosen):
        def gain(value):
            met = sum(frozenset([(feature, value), other]) in wanted for other in chosen.items())
            return met + rng.random() - ((feature, value) in COSTLY)

        return sorted(FEATURES[feature], key=gain, reverse=True)

    def newly_met(chosen):
        return wanted & set(map(frozenset, pairs_in(chosen)))

    # The pairs of the longest lists set the number of rounds, so they go first.
    for pair in sorted(PAIRS, key=lambda pair: -len(FEATURES[pair[0][0]]) * len(FEATURES[pair[1][0]])):
        if frozenset(pair) in wanted and completed(dict(pair)):
            rounds.append(max((completed(dict(pair), preferred) for _ in range(4)), key=lambda it: len(newly_met(it))))
            wanted -= newly_met(rounds[-1])
    return rounds


def refused_rounds():
    """Each pair that is never allowed and each case of each rule, with the plainest choice of all else."""
    cases = [dict(pair) for pair in PAIRS if not completed(dict(pair))]
    for rule in (rule for rules in REFUSED.values() for rule in rules):
        cases += [dict(zip(rule, values, strict=True)) for values in product(*rule.values())]
    plainest = {feature: values[0] for feature, values in FEATURES.items()}
    return list({tuple((plainest | case).values()): plainest | case for case in cases}.values())


def random_round(seed):
    """One in five has a choice changed at random, and so may be refused."""
    rng = random.Random(seed)
    chosen = completed({}, lambda feature, _: rng.sample(FEATURES[feature], len(FEATURES[feature])))
    if rng.random() < 0.2:
        feature = rng.choice(list(FEATURES))
        chosen[feature] = rng.choice(FEATURES[feature])
    return chosen
