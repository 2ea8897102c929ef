"""Who was randomised, whose outcome is not known, what is assumed of them, and what would overturn the result."""

from collections.abc import Callable, Iterator, Sequence
from math import exp, log

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.sensitivity import censoring_tipping_points, missing_tipping_points
from dpmed.analysis.summary import WITHHELD
from dpmed.data.build.privacy import steps_to_report
from dpmed.data.trial import Trial
from dpmed.estimands.natural import NATURAL, USUAL_EFFECTS
from dpmed.numbers import brief, percent
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.sensitivity_sentences import shift_claim
from dpmed.sensitivity.censoring import censored_early
from dpmed.wording import capitalised, counted, listed, quoted, uncapitalised

MOST_ARMS = 12
CLEAR = "clear"
SHIFTED = "even if one arm's missing outcomes differed from those of similar people by"
LEFT_OUT = ("Left out as not", "Left out, since")
POOLING_CAVEAT = "Differences between arms that are pooled may be taken in part for the mediator's effect."
RATIOS = {"logit": "odds of the event", "log": "rate"}


def each_arm(fits: Sequence[Fit]) -> list[tuple[Trial, int]]:
    """Each arm once, with everyone randomised to it, as they are under the mean in force."""
    found: dict[str, tuple[Trial, int]] = {}
    for arm in (1, 0):
        for fit in fits:
            found.setdefault(fit.trial.arm_names[arm], (fit.randomised, arm))
    return list(found.values())


def randomised(result: Fitted) -> str:
    """An arm that is not called by its value in the data is tied to it here."""

    def named(trial: Trial, arm: int) -> str:
        name, own = arm_name(trial, arm), trial.arm_names[arm]
        if pooled := result.spec.pool.get(own):
            return f"{name} (pooled from {quoted(pooled, MOST_ARMS)})"
        return name + f" ({trial.treatment.label} = {own})" * (name != own and not trial.arm_labels[arm])

    arms, trial = each_arm(result.whole_fits), result.fits[0].trial
    sizes = listed((f"{each.arm_sizes[arm]:,} in {named(each, arm)}" for each, arm in arms), MOST_ARMS)
    total = sum(each.arm_sizes[arm] for each, arm in arms)
    # In a crossover trial, a person has a row for each period.
    units = "observations" if trial.clusters and not trial.clusters.nested else "people"
    others = "".join(f" {note}" for note in result.plan.disclosures if note.startswith(LEFT_OUT))
    left_out = len(result.plan.table.excluded)
    built = f" That does not count {counted(left_out, 'row')} left out in building the table." * bool(left_out)
    steps = steps_to_report(result.plan.table, result.spec.build)
    population = "".join(f"{step} " for step in steps if step.startswith("The population is"))
    said = f"{population}{'This analysis has' if population or others else 'There were'} {total:,} {units}: {sizes}."
    is_pooled = any(each.arm_names[arm] in result.spec.pool for each, arm in arms)
    return f"{said}{others}{built}" + f" {POOLING_CAVEAT}" * is_pooled


def _by_arm(result: Fitted, who: Callable[[Trial], np.ndarray], in_full: bool = True) -> str:
    """Empty if there is no one."""
    counts = [(int(who(trial)[trial.arm == arm].sum()), trial, arm) for trial, arm in each_arm(result.whole_fits)]

    def told(count: int, trial: Trial, arm: int) -> str:
        size = trial.arm_sizes[arm]
        of, where = (f" of {size:,}", f" in {arm_name(trial, arm)}") if in_full else ("", "")
        return f"{count:,}{of} ({percent(count / size)}){where}"

    return listed((told(*each) for each in counts), MOST_ARMS) * any(count for count, *_ in counts)


def _assumed(result: Fitted, censored: bool, lacking: bool) -> Iterator[str]:
    trial, choice = result.fits[0].trial, result.spec.missing
    known = ["arm", *["covariates"] * bool(trial.covariates), f"mediator{'s' * trial.several}"]
    known += ["auxiliary measurements"] * bool(trial.auxiliary)
    if censored:
        yield f"They are assumed to have fared like those still followed who had the same {listed(known)}."
    if lacking and choice == "at_random":
        if shifted := shift_claim(trial, result.spec):
            yield f"Everyone is kept. {shifted.removesuffix('.')}, from where missing at random would put them."
        else:
            yield (
                "Everyone is kept, and missing values are assumed to be like those of similar people who were seen "
                "(missing at random)."
            )
    elif lacking:
        yield account_of(trial).missing_values(choice)
        yield "That assumes that they were like those left out." * (choice == "complete_cases")


def missing_outcomes(result: Fitted) -> str:
    """How many in each arm, and what is assumed of them."""
    trial = result.fits[0].trial
    sets = result.plan.sets
    opening = (
        f"Missing values had been filled in beforehand, in {sets} imputed sets, so their number is not known here. "
        "The results rest on that imputation's assumptions."
    ) * (sets > 1)
    still = "still " * (sets > 1)
    outcomes, censored = _by_arm(result, lambda each: ~each.outcome.seen), _by_arm(result, censored_early)
    if censored:
        said = [opening, f"Follow-up ended before {account_of(trial).horizon}, with no event, for {censored}."]
    elif outcomes:
        said = [opening, f"The outcome was {still}missing for {outcomes}."]
    else:
        said = [opening or "No outcome was missing."]
    lacking = any(account_of(fit.randomised).lacks_values() for fit in result.whole_fits)
    assumed = list(_assumed(result, bool(censored), lacking))
    said += assumed[: bool(censored)]
    if len({fit.comparison.key[1] for fit in result.whole_fits}) == 1:
        in_full = not (outcomes or censored)
        if mediators := _by_arm(result, lambda each: ~(each.mediators_seen | each.family.left_early(each)), in_full):
            early = any(fit.randomised.family.left_early(fit.randomised).any() for fit in result.whole_fits)
            apart = ", apart from those whose follow-up ended before it" * early
            said.append(f"{'A' if trial.several else 'The'} mediator was {still}missing for {mediators}{apart}.")
    return " ".join(filter(None, [*said, *assumed[bool(censored) :]]))


def before_the_mediator(result: Fitted) -> str:
    """Those who had no mediator to measure, and any whose mediator came after its stated time. Empty for none."""
    trial = result.fits[0].trial
    said, measured = [], account_of(trial).measured
    if left := _by_arm(result, lambda each: each.family.left_early(each)):
        counts = (each.family.counts(each)["events_before_mediator"][arm] for each, arm in each_arm(result.whole_fits))
        said.append(
            f"By {measured}, when the mediator is taken to be known, {left} had already had the event or been "
            f"censored. They stay in the analysis, and their events ({listed(counts, MOST_ARMS)}) count towards the "
            "direct effect."
        )
    timing = result.plan.table.timing(result.spec.time, result.spec.mediator)
    if timing and timing.latest > (result.spec.mediator_time or 0):
        said.append(
            f"Some mediator values were measured after {measured}, as late as {timing.unit} {brief(timing.latest)}, "
            "and so may have followed the event."
        )
    return " ".join(said)


def _nearest(points: pd.DataFrame, distance: Callable[[float], float]) -> tuple[str, float] | None:
    """The arm and the value of the least departure that changes a conclusion, among one effect's rows."""
    found = points[["below", "above"]].astype(float).stack().dropna()
    if found.empty:
        return None
    at = int(np.argmin([distance(value) for value in found]))
    return found.index[at][0], found.iloc[at]


def _in_units(trial: Trial, shift: float) -> str:
    return f"{brief(abs(shift), 2)} {trial.family.display_unit(trial)}".rstrip()


def _shifted(trial: Trial, arm: str, shift: float) -> str:
    missing = f"the missing outcomes in {arm_name(trial, trial.arm_names.index(arm))}"
    if (link := trial.family.link) == "identity":
        return f"{missing} lay {_in_units(trial, shift)} {'above' if shift > 0 else 'below'} those of similar people"
    return f"{missing} had {brief(exp(shift), 2)} times the {RATIOS[link]} seen in similar people"


def _interval_would(fit: Fit, effects: Sequence[str], standing: str) -> str:
    whose = "'s interval" if len(effects) == 1 else "' intervals"
    change = "include" if standing == CLEAR else "exclude"
    return f"{capitalised(_the(effects))}{whose} would {change} {effect_display(fit.trial, fit.spec.scale).null} if"


def _the(effects: Sequence[str]) -> str:
    names = (NATURAL.in_words(each).removesuffix(" effect") for each in effects)
    return f"the {listed(names)} effect{'s' * (len(effects) > 1)}"


def _standing(rows: pd.DataFrame) -> str:
    return CLEAR if rows["excludes_zero"].iloc[0] else "inconclusive"


def _overturned_by_shift(fit: Fit) -> str:
    trial, points = fit.trial, missing_tipping_points(fit, USUAL_EFFECTS)
    alike: dict[tuple[str, str], list[str]] = {}  # effects, by how they stand and by what would change that
    for effect in USUAL_EFFECTS:
        rows = points.xs(effect, level="effect")
        if not (rows["flag"] == WITHHELD).any():
            nearest = _nearest(rows, abs)
            alike.setdefault((_standing(rows), _shifted(trial, *nearest) if nearest else ""), []).append(effect)
    said = [f"{_interval_would(fit, effects, how)} {shift}." for (how, shift), effects in alike.items() if shift]
    if stay := [f"{_the(effects)} would stay {how}" for (how, shift), effects in alike.items() if not shift]:
        farthest, link = points["searched_to"].iloc[0], trial.family.link
        reach = _in_units(trial, farthest) if link == "identity" else f"{exp(farthest):.0f}-fold in the {RATIOS[link]}"
        said.append(f"{capitalised(listed(stay))} {'for any such shift,' if said else SHIFTED} up to {reach}.")
    # Each search starts from missing at random, and so is not about the shifted estimates.
    told = " ".join(said)
    return f"Without the assumed shift, {uncapitalised(told)}" if any(fit.spec.missing_shift) else told


def _overturned_by_censoring(fit: Fit) -> str:
    rows = censoring_tipping_points(fit).xs("total", level="effect")
    if not (nearest := _nearest(rows, lambda ratio: abs(log(ratio)))):
        most = brief(rows["searched_to"].iloc[0], 2)
        return (
            f"The total effect would stay {_standing(rows)} even if those lost from either arm went on to have the "
            f"event at {most} times the rate of those still followed, or at 1/{most} of it."
        )
    arm, ratio = arm_name(fit.trial, fit.trial.arm_names.index(nearest[0])), nearest[1]
    return (
        f"{_interval_would(fit, ['total'], _standing(rows))} those lost from {arm} went "
        f"on to have the event at {brief(ratio, 2)} times the rate of those still followed."
    )


def overturned_by_missing(fit: Fit) -> str:
    """Empty if every outcome is known."""
    if censored_early(fit.trial).any():
        return _overturned_by_censoring(fit)
    if not fit.trial.outcome.seen.all():
        return _overturned_by_shift(fit)
    if fit.randomised.outcome.seen.all():
        return ""
    return (
        "How far the result rests on the missing outcomes was not tested: that needs the analysis that takes them to "
        "be missing at random."
    )
