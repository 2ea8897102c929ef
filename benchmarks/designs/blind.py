"""Ordinary but awkward trials, written without sight of the model. Each meets the identifying assumptions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from benchmarks.designs.parts import ROLES, WORLDS, Array, Rng, natural_effects

POPULATION = 1_500_000


class People(dict):
    """Columns by name, as attributes."""

    __getattr__ = dict.__getitem__

    def peers(self, m: Array) -> Array:
        """The cluster's mean mediator, unless it is held at that of other values."""
        return (np.bincount(self.cluster, self.get("held", m)) / np.bincount(self.cluster))[self.cluster]


def weibull(rng: Rng, shape: float, scale: float, change: float, before: Array, after: Array) -> Array:
    """A time whose log hazard ratio is `before` up to `change`, and `after` from then on."""
    e, spent = rng.exponential(size=len(before)), (change / scale) ** shape
    left = np.maximum(e * np.exp(-before) - spent, 0)
    return scale * (np.minimum(e * np.exp(-before), spent) + left * np.exp(before - after)) ** (1 / shape)


@dataclass
class Trial:
    """`equations` gives the mediator under arm `a` and the outcome under arm `z`, from the same random numbers."""

    equations: Callable[..., tuple[Array, Any]]
    n: int
    covariates: str
    extra: dict[str, Any] = field(default_factory=dict)
    missing: dict[str, float] = field(default_factory=dict)  # about this share of a column, given age and arm
    treated: float = 0.5
    size: int = 0  # of the average cluster
    arrangement: str = ""  # "randomised", "sites" or "groups"
    thresholds: dict[str, int] = field(default_factory=dict)

    @property
    def views(self) -> dict[str, dict[str, Any]]:
        return {"": {}} | {prefix: {"threshold": grade} for prefix, grade in self.thresholds.items()}

    @property
    def settings(self) -> dict[str, Any]:
        names = self.covariates.split()
        coded = {"covariates": names, "categorical": [name for name in names if name in ("stage", "region")]}
        return ROLES | coded | ({"cluster": "cluster"} if self.size else {}) | self.extra

    def people(self, rng: Rng, n: int) -> People:
        ill, age = rng.standard_normal((2, n))
        p = People(n=n, age=np.clip(np.round(62 + 11 * age + 3 * ill), 18, 95), female=1 * (rng.random(n) < 0.45))
        p |= {"old": (p.age - 62) / 11, "region": np.digitize(rng.random(n), [0.5, 0.8, 0.94]) + 1}
        p["marker"] = np.round(rng.lognormal(1 + 0.4 * ill, 0.8), 2) + 0.1
        p["stage"] = np.digitize(ill + rng.standard_normal(n), [-0.7, 0.6, 1.8]) + 1
        p["prior"] = rng.poisson(rng.gamma(1.2, np.exp(0.3 * ill)))
        p["score"] = np.clip(np.round(rng.normal(14 + 3 * ill, 4)), 0, 27)
        p["remote"] = rng.random(n) < 0.2
        if self.size:
            count = n // self.size
            sizes = 3 + rng.multinomial(n - 3 * count, rng.dirichlet(np.full(count, 2.5)))
            p["cluster"] = np.repeat(np.arange(count), sizes)
            p |= dict(zip(("on_m", "on_y", "on_effect"), rng.standard_normal((3, count))[:, p.cluster], strict=True))
            p["deprivation"] = np.round(rng.gamma(3, 7, count), 1)[p.cluster]
        return p

    def allocate(self, rng: Rng, p: People) -> Array:
        units = p.cluster if self.arrangement == "randomised" else np.arange(p.n)
        return 1 * (rng.permutation(units[-1] + 1) < round(self.treated * (units[-1] + 1)))[units]

    def observe(self, rng: Rng, p: People, z: Array, m: Array, y: Any) -> dict[str, Array]:
        return {"m": m, "y": y}

    def summarise(self, y: Any) -> dict[str, float]:
        return {"": float(y.mean())} | {prefix: float(np.mean(y >= at)) for prefix, at in self.thresholds.items()}

    def sample(self, rng: Rng, n: int) -> People:
        return self.people(rng, n)

    def trial(self, rng: Rng, n: int) -> pd.DataFrame:
        p = self.sample(rng, n)
        z = self.allocate(rng, p)
        seen = self.observe(rng, p, z, *self.equations(rng, p, z, z))
        data = {"z": z} | seen | {name: p[name] for name in self.covariates.split()}
        if self.size:
            data["cluster"] = np.where(z == 1, p.cluster, np.nan) if self.arrangement == "groups" else p.cluster
        for name, share in self.missing.items():
            lost = rng.random(n) < 2 * share * expit(0.7 * p.old + 0.5 * (z - 0.5))
            data[name] = np.where(lost, np.nan, data[name])
        return pd.DataFrame(data)

    def truth(self, rng: Rng) -> dict[str, float]:
        p, seed = self.people(rng, POPULATION), rng.integers(2**32)
        worlds = [self.equations(np.random.default_rng(seed), p, z, a) for z, a in WORLDS]
        means, mixed, found = [self.summarise(y) for _, y in worlds], {}, {}
        if self.arrangement == "randomised":
            mixed = self.summarise(self.equations(np.random.default_rng(seed), People(p, held=worlds[2][0]), 1, 0)[1])
        for prefix in self.views:
            r00, r10, r11 = (mean[prefix] for mean in means)
            found |= natural_effects(r00, r10, r11, prefix)
            if mixed:
                found |= {f"{prefix}nie_individual": r11 - mixed[prefix], f"{prefix}nie_spillover": mixed[prefix] - r10}
        return found


class Timed(Trial):
    """The outcome is days and their cause. Entry is staggered, and dropout follows the arm, age and mediator."""

    views: ClassVar = {"": {}, "rmst_": {"summary": "rmst"}}

    def observe(self, rng, p, z, m, y):
        (days, cause), visit, horizon = y, self.extra["mediator_time"], self.extra["horizon"]
        risk = 0.3 * z + 0.2 * p.old
        dropout = weibull(rng, 1, 9 * horizon, visit, risk, risk + 0.4 * (m > m.mean()))
        end = np.minimum(dropout, np.round(horizon * rng.uniform(0.7, 1.8, p.n)))
        time = np.ceil(np.minimum(days, end))
        return {"m": np.where(time > visit, m, np.nan), "y": np.where(days <= end, cause, 0), "time": time}

    def summarise(self, y):
        days, horizon = np.ceil(y[0]), self.extra["horizon"]
        event = (days <= horizon) & (y[1] == 1)
        return {"": float(event.mean()), "rmst_": float(horizon - np.mean(event * (horizon - days)))}


class Counted(Trial):
    """The outcome is each person's rate a year. Three in ten leave early, whatever their rate."""

    def observe(self, rng, p, z, m, y):
        years = np.where(rng.random(p.n) < 0.25 + 0.1 * z, np.round(rng.uniform(0.1, 1, p.n), 2), 1)
        return {"m": m, "y": rng.poisson(y * years), "years": years}


class Sampled(Trial):
    """People are sampled with known, unequal chances."""

    def sample(self, rng, n):
        p = self.people(rng, 30 * n)
        chance = np.array([0, 0.06, 0.1, 0.15, 0.3])[p.region] * (1 + 2 * p.remote)
        kept = np.flatnonzero(rng.random(p.n) < chance)[:n]
        return People({name: p[name][kept] for name in p if name != "n"}, n=n, weight=250 / chance[kept])

    def observe(self, rng, p, z, m, y):
        return {"m": m, "y": y, "weight": p.weight}


def immunotherapy(rng, p, z, a):
    """Deaths with 2:1 allocation, a direct benefit only after six months, and tumour change piled at -100%."""
    change = 8 - 28 * a + 7 * np.log(p.marker) + 5 * (p.stage - 2) + (25 + 15 * a) * rng.standard_normal(p.n)
    m = np.maximum(np.round(change), -100)
    risk = 0.15 * p.old + 0.3 * np.log(p.marker) + np.array([0, -0.6, -0.4, 0, 0.5])[p.stage]
    early, late = weibull(rng, 1.3, 750, 84, risk, risk + 0.011 * m), risk + 0.011 * m - 0.4 * z
    later = 750 * ((180 / 750) ** 1.3 + rng.exponential(size=p.n) * np.exp(-late)) ** (1 / 1.3)
    return m, (np.where(early <= 180, early, later), 1)


def heart_failure(rng, p, z, a):
    """Admission with competing deaths, a falling hazard, and a very skewed peptide as the mediator."""
    m = np.round(np.exp(6.4 - 0.45 * a + 0.5 * np.log(p.marker) + 0.15 * p.old + rng.normal(0, 0.7, p.n))) + 5
    risk, frail = 0.35 * np.log1p(p.prior) + 0.2 * np.log(p.marker) - 0.15 * z - 0.4, 0.5 * p.old - 0.2 * p.female
    admitted = weibull(rng, 0.8, 1800, 90, risk, risk + 0.55 * np.log(m / 900))
    died = weibull(rng, 1.2, 3000, 90, frail, frail + 0.35 * np.log(m / 900))
    return m, (np.minimum(admitted, died), np.where(admitted < died, 1, 2))


def relapse(rng, p, z, a):
    """Log-normal times to relapse, many of them before a craving score of 0 to 10 that is piled at 0."""
    m = np.clip(np.round(3.5 - 1.8 * a + 0.2 * (p.score - 14) + rng.normal(0, 2.8, p.n)), 0, 10)
    before = 5.1 + 0.2 * z - 0.04 * (p.score - 14) - 0.12 * np.minimum(p.prior, 5) + 0.15 * p.old
    after, early = before + 0.5 - 0.16 * m, np.exp(before + 1.3 * rng.standard_normal(p.n))
    late = np.exp(after - 1.3 * ndtri((1 - rng.random(p.n)) * ndtr((after - np.log(28)) / 1.3)))
    return m, (np.where(early <= 28, early, late), 1)


def remission(rng, p, z, a):
    """Recurrence in a small trial with a cured fraction, a binary response, and no direct effect."""
    m = 1.0 * (rng.random(p.n) < expit(-0.8 + 1.3 * a - 0.5 * (p.stage - 2) + 0.3 * p.female))
    risk = 0.3 * (p.stage - 2) + 0.1 * p.old
    days = weibull(rng, 1.6, 520, 120, risk, risk - 0.5 * m)
    cured = rng.random(p.n) < expit(-1.2 + 1.5 * m - 0.4 * (p.stage == 4))
    return m, (np.where(cured & (days > 120), 1e6, days), 1)


def exacerbations(rng, p, z, a):
    """Zero-heavy yearly flares, with a skewed cell count as the mediator and a skewed history."""
    m = np.round(np.exp(5 - 0.7 * a + 0.4 * np.log(p.marker) + rng.normal(0, 0.7, p.n)), -1)
    prone = rng.random(p.n) < expit(0.3 + 0.5 * (p.stage - 2))
    rate = np.exp(-0.15 * z + 0.4 * np.log((m + 20) / 200) + 0.5 * np.log1p(p.prior) + 0.15 * (p.region == 2))
    return m, prone * rate * rng.gamma(2, 0.55, p.n)


def seizures(rng, p, z, a):
    """Large overdispersed counts with 2:1 allocation, and nights of good sleep that matter more on treatment."""
    m = np.round(14 * expit(0.8 * a - 0.08 * (p.score - 14) + rng.normal(0, 1.5, p.n)))
    rate = 2.3 + 0.6 * np.log1p(p.prior) - 0.1 * p.old - 0.1 * z - (0.05 + 0.03 * z) * (m - 7)
    return m, np.exp(rate + (0.6 + 0.2 * z) * rng.standard_normal(p.n))


def rankin(rng, p, z, a):
    """The modified Rankin scale through infarct volume, where treatment helps the mild grades and not death."""
    m = np.round(np.minimum(rng.gamma(1.3, size=p.n) * np.exp(3.6 - 0.5 * a + 0.06 * (p.score - 14)), 400))
    harm = 0.3 * np.sqrt(m) - 1.7 + 0.45 * p.old + 0.08 * (p.score - 14) + 0.2 * np.log(p.marker)
    harm, cuts = harm + rng.logistic(size=p.n), [-2.8, -1.5, -0.5, 0.4, 1.5, 2]
    return m, sum(harm > cut + z * gain for cut, gain in zip(cuts, [0.5, 0.5, 0.45, 0.3, 0.1, -0.1], strict=True))


def impression(rng, p, z, a):
    """Five grades of improvement in a small trial, with a rare lowest grade and pain relief piled at 0 and 100."""
    m = np.clip(np.round(rng.normal(28 + 22 * a - 1.2 * (p.score - 14), 32, p.n), -1), 0, 100)
    better = 1.6 * np.tanh(m / 50) + 0.15 * z - 0.04 * (p.score - 14) + 0.2 * p.female - 0.3 * (p.region == 3)
    return m, 1 + np.digitize(better + (1 + 0.25 * z) * rng.standard_normal(p.n), [-1, 0.2, 1.2, 2.2])


def practices(rng, p, z, a):
    """Blood pressure in 30 randomised practices whose effects vary, with adherence piled at 100% and spillover."""
    adherence = 72 + 12 * a + 3 * p.old - 0.25 * (p.deprivation - 21) + 6 * p.on_m + rng.normal(0, 20, p.n)
    m = np.clip(np.round(adherence), 0, 100)
    base = 165 + 3 * p.old - 2 * p.female + 2 * np.log(p.marker) + 0.1 * p.deprivation + 2.5 * p.on_y
    return m, np.round(base + z * (2 * p.on_effect - 2) - 0.2 * m - 0.15 * p.peers(m) + 10 * rng.standard_t(6, p.n))


def villages(rng, p, z, a):
    """Infection in 24 randomised villages, where a person's own bed net and the neighbours' nets both protect."""
    m = 1.0 * (rng.random(p.n) < expit(-0.7 + 1.4 * a + 0.4 * p.female - 0.01 * p.deprivation + 0.6 * p.on_m))
    risk = -0.4 - 0.2 * p.old + 0.015 * p.deprivation + 0.3 * np.log1p(p.prior) + 0.35 * p.on_y
    return m, 1 * (rng.random(p.n) < expit(risk - 0.1 * z - 0.7 * m - 1.1 * p.peers(m)))


def care_homes(rng, p, z, a):
    """Falls in 36 care homes randomised 2:1, through a balance score of 0 to 12, with no spillover."""
    m = np.clip(np.round(5 + 1.6 * a - 0.8 * p.old + 0.8 * p.on_m + rng.normal(0, 2.7, p.n)), 0, 12)
    rate = 0.9 + 0.4 * np.log1p(p.prior) + 0.15 * (p.stage > 2) + 0.005 * p.deprivation - 0.11 * m + 0.3 * p.on_y
    return m, np.exp(rate + z * (0.15 * p.on_effect - 0.15)) * rng.gamma(1.1, 1 / 1.1, p.n)


def group_therapy(rng, p, z, a):
    """Depression on a floored scale, with therapy groups of about eight against usual care with no groups."""
    m = np.clip(np.round(22 + a * (5 + 2.5 * p.on_m) - 0.5 * (p.score - 14) + rng.normal(0, 7, p.n)), 0, 50)
    level = 9 + 0.5 * (p.score - 14) + 0.8 * np.log1p(p.prior) - 0.28 * (m - 22) + z * (1.4 * p.on_effect - 1)
    return m, np.clip(np.round(level + rng.normal(0, 4.2, p.n)), 0, 27)


def hospitals(rng, p, z, a):
    """Graft failure in 20 hospitals that hold both arms and differ in risk and in effect, through kidney function."""
    m = np.maximum(np.round(50 + 7 * a - 4 * p.old + 4 * p.on_m + rng.normal(0, 13, p.n)), 5)
    risk = 0.2 * p.old + 0.25 * np.log(p.marker) + 0.008 * p.deprivation + 0.35 * p.on_y
    risk = risk + z * (0.2 * p.on_effect - 0.2)
    return m, (weibull(rng, 0.9, 3600, 90, risk, risk - 0.035 * (m - 50)), 1)


def survey(rng, p, z, a):
    """Skewed costs in a sample rich in small regions and in an unrecorded stratum that gains more from treatment."""
    minutes = 50 + a * (30 + 25 * (p.region > 2)) - 15 * p.old + rng.normal(0, 70, p.n)
    m = np.maximum(np.round(minutes, -1), 0)
    cost = 7 + 0.15 * p.old + 0.12 * p.stage - 0.1 * (p.region == 2) - 0.003 * m - z * (0.05 + 0.3 * p.remote)
    return m, np.round(np.exp(cost + rng.normal(0, 0.55, p.n)))


def timed(visit: int, horizon: int, **more: Any) -> dict[str, Any]:
    return {"time": "time", "event": 1, "mediator_time": visit, "horizon": horizon} | more


COUNT, GRADES = {"outcome_type": "count", "exposure": "years"}, {"outcome_type": "ordinal"}
RANKIN = {"missing": {"m": 0.08, "y": 0.03, "marker": 0.08}, "thresholds": {"dependent_": 3, "dead_": 6}}
ENDPOINTS = {
    "blind_tumour": Timed(immunotherapy, 540, "age marker stage region", timed(84, 730), {"m": 0.08}, 2 / 3),
    "blind_heart": Timed(heart_failure, 1000, "age female marker prior", timed(90, 730, competing=[2]), {"m": 0.1}),
    "blind_relapse": Timed(relapse, 320, "age female score prior", timed(28, 180), {"m": 0.12, "prior": 0.05}),
    "blind_remission": Timed(remission, 200, "age female stage", timed(120, 730)),
    "blind_flares": Counted(exacerbations, 700, "age female marker stage prior region", COUNT, {"marker": 0.06}),
    "blind_seizures": Counted(seizures, 180, "age score prior", COUNT, {"m": 0.07}, 2 / 3),
    "blind_rankin": Trial(rankin, 500, "age female score marker region", GRADES, **RANKIN),
    "blind_impression": Trial(impression, 150, "age female score region", GRADES, {"y": 0.1}, thresholds={"good_": 4}),
}
CLUSTERS = {
    "blind_practices": Trial(practices, 750, "age female marker deprivation", {}, {"y": 0.1}, 0.5, 25, "randomised"),
    "blind_villages": Trial(villages, 960, "age female prior deprivation", {}, {"m": 0.05}, 0.5, 40, "randomised"),
    "blind_homes": Counted(care_homes, 648, "age prior stage deprivation", COUNT, {}, 2 / 3, 18, "randomised"),
    "blind_groups": Trial(group_therapy, 256, "age female score prior", {}, {"m": 0.1, "y": 0.15}, 0.5, 16, "groups"),
    "blind_hospitals": Timed(hospitals, 800, "age marker deprivation", timed(90, 1095), {"m": 0.05}, 0.5, 40, "sites"),
    "blind_survey": Sampled(survey, 600, "age female stage region", {"weights": "weight"}, {"y": 0.08}),
}
