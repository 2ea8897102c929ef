"""Ordinary but awkward trials with several mediators, written without sight of the model.

Each meets sequential ignorability, and whether a value is missing depends only on what was recorded.
"""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from benchmarks.designs.blind import People
from benchmarks.designs.clusters import Binary, Count, Grades, Kind
from benchmarks.designs.parts import Array, Rng
from benchmarks.designs.several import Equation, Landmark, Several, category

SITE_EFFECTS = np.array([0, 0.3, -0.2, 0.5, -0.4, 0.1])


class Measured(Kind):
    """A number whose predictor already holds its error."""

    settings: ClassVar = {"outcome_type": "numeric"}

    def drawn(self, rng: Rng, predictor: Array) -> dict[str, Array]:
        return {"y": predictor}


def _score(value: Array, top: float) -> Array:
    return np.clip(np.rint(value), 0, top)


def _age_and_sex(rng: Rng, n: int, mean: float) -> dict[str, Array]:
    return {"age": np.rint(mean - 25 + 50 * rng.beta(3, 3, n)), "female": 1.0 * (rng.random(n) < 0.55)}


def _lost(rng: Rng, log_odds: pd.Series) -> pd.Series:
    return rng.random(len(log_odds)) < expit(log_odds)


def _dieters(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 48) | {"weight0": 68 + rng.gamma(4, 7, n), "exercise0": rng.gamma(0.8, 70, n)}


def _diaries_not_returned(rng: Rng, t: pd.DataFrame) -> pd.DataFrame:
    """Those who gained weight keep their diaries to themselves."""
    lost = _lost(rng, -1.2 + 0.15 * (t.y - t.weight0))
    return t.assign(exercise=t.exercise.mask(lost), calories=t.calories.mask(lost | (rng.random(len(t)) < 0.08)))


def _depressed(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 44) | {"phq0": _score(10 + rng.gamma(3, 2, n), 27)}


def _phq(before: str, on_arm: float) -> Equation:
    return lambda e, z, p: _score(
        0.7 * p[before] + 0.1 * p.phq0 - on_arm * z + (2 + 0.12 * p[before] + 0.6 * z) * e, 27
    )


def _leaving_while_unwell(rng: Rng, t: pd.DataFrame) -> pd.DataFrame:
    first = _lost(rng, -3.6 + 0.13 * t.phq4 - 0.4 * t.z)
    second = first | _lost(rng, -3.2 + 0.14 * t.phq8)
    return t.assign(phq8=t.phq8.mask(first), y=t.y.mask(second))


def _smokers(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 45) | {
        "cigarettes": 5 * np.ceil(rng.gamma(4, 0.9, n)),
        "site": rng.choice(6, n, p=[0.35, 0.25, 0.15, 0.12, 0.08, 0.05]),
    }


def _cardiac(rng: Rng, n: int) -> dict[str, Array]:
    frail = rng.standard_normal(n)
    tests = {f"lab{k}": np.exp(0.2 * frail + 0.4 * rng.standard_normal(n)) for k in range(1, 7)}
    history = {f"history{k}": 1.0 * (rng.logistic(0.6 * frail) > 0.5 * k) for k in range(1, 7)}
    levels = {"bnp0": np.exp(7 + 0.5 * frail + 0.7 * rng.standard_normal(n)), "sbp0": rng.normal(125 - 4 * frail, 15)}
    return _age_and_sex(rng, n, 66) | levels | tests | history


def _cardiac_hazards(z: Any, p: People) -> tuple[Array, Array]:
    risk = -4.3 + 0.025 * (p.age - 66) + 0.4 * p.history1 + 0.5 * p.history4 + 0.3 * np.log(p.lab1)
    late = 0.55 * (np.log(p.bnp) - 7) + 0.0004 * (p.sbp - 130) ** 2
    return risk + 0.5 - 0.3 * z + 0.5 * (np.log(p.bnp0) - 7), risk - 0.1 * z + late


def _drinkers(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 43) | {"heavy0": np.ceil(28 * rng.beta(1.6, 1.4, n))}


def _stroke(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 68) | {"nihss0": _score(4 + rng.gamma(5, 2.4, n), 42), "hours": rng.gamma(4, 1, n)}


def _scans_missed(rng: Rng, t: pd.DataFrame) -> pd.DataFrame:
    return t.assign(infarct=t.infarct.mask(_lost(rng, -3 + 0.5 * t.y)))


def _knees(rng: Rng, n: int) -> dict[str, Array]:
    return _age_and_sex(rng, n, 64) | {"function0": _score(100 * rng.beta(5, 3, n), 100), "bmi": rng.gamma(36, 0.8, n)}


def _leaving_while_stiff(rng: Rng, t: pd.DataFrame) -> pd.DataFrame:
    lost = _lost(rng, -1.8 - 0.05 * (t.function6 - 72) - 0.4 * t.z)
    return t.assign(y=t.y.mask(lost), bmi=t.bmi.mask(rng.random(len(t)) < 0.06))


def _job_seekers(rng: Rng, n: int) -> dict[str, Array]:
    earned = (rng.random(n) < 0.6) * np.rint(rng.lognormal(8.6, 0.8, n))
    return _age_and_sex(rng, n, 42) | {"earned0": earned, "education": 8.0 + rng.binomial(9, 0.45, n)}


def _earnings(z: Any, p: People) -> Array:
    """Nothing for those whose prospects are too poor to find work."""
    by_course = np.array([0, 0.05, 0.45, 0.2])[p.course]
    prospects = 0.3 + 0.05 * z + by_course + 0.12 * np.sqrt(p.applications) + 0.1 * (p.education - 12) + p.error
    return np.rint(9000 * np.maximum(prospects + 0.06 * np.log1p(p.earned0) - 0.5, 0) ** 1.4)


DESIGNS = {
    "weight_programme": Several(
        {
            "exercise": lambda e, z, p: (
                10 * np.rint(np.maximum(0.5 + z + 0.015 * p.exercise0 + 0.8 * p.shared + (1.6 + 0.6 * z) * e, 0) ** 1.7)
            ),
            "calories": lambda e, z, p: (
                np.exp(7.6 - 0.1 * z - 0.15 * p.female - 0.1 * p.shared + 0.2 * e) * (p.weight0 / 96) ** 0.5
            ),
            "weighings": lambda e, z, p: _score(2 + 2.5 * z + 1.5 * p.shared + 2.5 * e, 7),
        },
        lambda z, p: (
            p.weight0 * (1 - 0.005 * z - 0.0022 * np.sqrt(p.exercise) + 0.06 * np.log(p.calories / 1900))
            - (2.5 + z) * np.sinh(0.8 * p.error + 0.2)
        ),
        kind=Measured(),
        baseline=_dieters,
        recorded=_diaries_not_returned,
        treated=2 / 3,
        n=450,
    ),
    "depression_visits": Several(
        {"phq4": _phq("phq0", 1.8), "phq8": _phq("phq4", 1.0)},
        lambda z, p: _phq("phq8", 0.5)(p.error, z, p),
        "ordered",
        Measured(),
        baseline=_depressed,
        recorded=_leaving_while_unwell,
        n=320,
    ),
    "quit_smoking": Several(
        {
            "craving": lambda e, z, p: _score(5 - 1.3 * z + 0.1 * (p.cigarettes - 20) - 1.2 * p.shared + 2.2 * e, 10),
            "confidence": lambda e, z, p: 1 + _score(2.7 + 0.5 * z + 0.6 * p.shared + 0.9 * e, 4),
            "patches": lambda e, z, p: 1.0 * (0.4 * z + SITE_EFFECTS[p.site] + 0.3 * p.shared + e > 0.5),
            "calls": lambda e, z, p: np.floor(np.exp(-0.3 + 0.5 * z + 0.2 * p.female + 0.9 * e)),
        },
        lambda z, p: (
            -1.6
            + 0.15 * z
            - 0.22 * p.craving * (1 - 0.4 * p.patches)
            + 0.7 * (p.confidence >= 4)
            - 0.02 * (p.cigarettes - 20)
            + SITE_EFFECTS[p.site]
        ),
        kind=Binary(),
        baseline=_smokers,
        recorded=lambda rng, t: t.assign(y=t.y.mask(_lost(rng, -2.6 + 0.2 * t.craving))),
        extra={"categorical": ["site"]},
        n=1200,
    ),
    "heart_failure": Several(
        {
            "bnp": lambda e, z, p: p.bnp0**0.85 * np.exp(1 - 0.35 * z + 0.2 * p.shared + (0.4 + 0.15 * z) * e),
            "sbp": lambda e, z, p: 2 * np.rint((50 + 0.6 * p.sbp0 - 4 * z + 3 * p.shared + 11 * e) / 2),
        },
        _cardiac_hazards,
        kind=Landmark(3.0, 24.0),
        baseline=_cardiac,
        recorded=lambda rng, t: t.assign(bnp=t.bnp.mask(_lost(rng, -2.2 + 0.03 * (t.age - 66) + 0.5 * t.history1))),
        n=1500,
    ),
    "heavy_drinking": Several(
        {
            "drowsy": lambda e, z, p: 1.0 * (e > 1.3 - 0.8 * z - 0.2 * p.female),
            "pills": lambda e, z, p: _score(115 * ndtr(0.9 - 0.9 * p.drowsy + 0.015 * (p.age - 43) + e), 100),
            "urge": lambda e, z, p: np.exp(1.9 + 0.02 * p.heavy0 - 0.005 * z * p.pills + 0.5 * e),
        },
        lambda z, p: -1.3 - 0.1 * z - 0.15 * p.drowsy - 0.004 * p.pills + 0.6 * np.log(p.urge) + 0.6 * np.log(p.heavy0),
        "ordered",
        Count(),
        baseline=_drinkers,
        extra={"numeric": ["heavy0"]},
        n=380,
    ),
    "thrombectomy": Several(
        {
            "reperfused": lambda e, z, p: 1.0 * (e < -0.5 + 1.3 * z - 0.08 * (p.hours - 4)),
            "infarct": lambda e, z, p: np.exp(2.7 + 0.06 * p.nihss0 - 0.7 * p.reperfused + (0.8 + 0.3 * z) * e),
        },
        lambda z, p: -0.8 - 0.15 * z - 0.5 * p.reperfused + 0.3 * np.sqrt(p.infarct) + 0.04 * (p.age - 68),
        "ordered",
        Grades(),
        baseline=_stroke,
        recorded=_scans_missed,
        n=500,
    ),
    "knee_exercise": Several(
        {
            "strength": lambda e, z, p: np.exp(4.5 + 0.15 * z - 0.3 * p.female + 0.1 * p.shared + 0.25 * e),
            "fear": lambda e, z, p: _score(20 - 3 * z - 0.15 * p.function0 - 2 * p.shared + 5 * e, 24),
        },
        lambda z, p: _score(18 + z + 0.85 * p.function6 - 0.25 * p.fear - 0.3 * (p.bmi - 29) + 9 * p.error, 100),
        kind=Measured(),
        auxiliary={
            "function6": lambda e, z, p: _score(
                38 + 2 * z + 0.6 * p.function0 + 14 * np.log(p.strength / 85) - 0.5 * p.fear + 11 * e, 100
            )
        },
        baseline=_knees,
        recorded=_leaving_while_stiff,
        n=220,
    ),
    "job_training": Several(
        {
            "course": lambda e, z, p: category(
                e, -1.2 + 0.6 * z, -1.6 + 1.5 * z - 0.4 * p.female, -2 + 0.7 * z + 0.3 * (p.education - 12)
            ),
            "applications": lambda e, z, p: np.floor(np.exp(1 + 0.3 * z - 0.6 * (p.course == 3) + 1.1 * e)),
        },
        _earnings,
        "ordered",
        Measured(),
        baseline=_job_seekers,
        recorded=lambda rng, t: t.assign(y=t.y.mask(_lost(rng, -1.2 - 0.4 * t.z - 0.6 * (t.course > 0)))),
        extra={"categorical": ["course"]},
        treated=0.6,
        n=2000,
    ),
}
