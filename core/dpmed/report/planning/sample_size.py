"""The paragraphs of a protocol that justify its size."""

from collections.abc import Mapping
from math import isnan

from dpmed.estimands.natural import NATURAL
from dpmed.numbers import brief, fixed, level_text, percent, significant_decimals
from dpmed.planning.enrolment import Enrolment
from dpmed.planning.findings import Estimate, TrialPlan
from dpmed.planning.population import Population
from dpmed.planning.replicate import DRAWS
from dpmed.planning.table import Point, points_of
from dpmed.report.planning.terms import effect_decimals, terms_in_force
from dpmed.spec.planning import MAIN, Protocol
from dpmed.wording import counted, listed, people, quoted

NOT_ALLOWED_FOR = (
    "The simulated trials have no hidden confounding, and straight links that are alike in both arms, and people drop "
    "out by chance alone. The analysis does not assume the links to be straight or alike, and so may need more people "
    "than formulas for a product of two coefficients say."
)
FEWEST_TRIALS = 20


def enrolled(protocol: Protocol, size: int, name: str = MAIN) -> str:
    """Such as "200 people, 100 to each arm"."""
    enrolment = Enrolment(protocol.scenario(name))
    (control, active), clusters = enrolment.arms(size), enrolment.clusters(size)
    count, members = enrolment.cluster_count(size), active if enrolment.arrangement == "active_arm" else size
    each = members / max(count, 1)
    are_equal = each.is_integer() and not enrolment.scenario.cluster_cv
    within = f"{counted(count, 'cluster')} of {brief(round(each, 1))}" + " on average" * (not are_equal)
    if enrolment.arrangement == "randomised":
        (control, active), unit = clusters, " clusters"
        whole = f"{people(size)} in {within}"
    else:
        whole, unit = people(size) + f" within {within}" * (enrolment.arrangement == "sites"), ""
    split = f"{active:,}{unit} to “{protocol.active_name}” and {control:,} to “{protocol.control_name}”"
    return f"{whole}, {split}" + f", the former in {within}" * (enrolment.arrangement == "active_arm")


def _power(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} (Monte Carlo standard error {percent(estimate.mcse, 1)})"


def _at(point: Point, effect: str) -> str:
    width = point.width[effect].value
    said = [
        f"The credible interval of that difference is expected to be {fixed(width, significant_decimals(width))} wide."
    ] * (not isnan(width))
    others = (
        f"{percent(power.value)} for the {NATURAL.in_words(name)}"
        for name, power in point.power.items()
        if name != effect
    )
    said.append(f"Power is {listed(others)}.")
    if assurance := point.assurance.get(effect):
        said.append(
            f"Allowing for the pilot's uncertainty, the chance of success, or assurance, is {_power(assurance)}."
        )
    return " ".join(said)


def answer(plan: TrialPlan, name: str = MAIN, briefly: bool = False) -> str:
    """The size and its power; empty while there is nothing to say."""
    protocol, findings = plan.protocol, plan.findings[name]
    effect, size, points = protocol.powered_for, findings.size, points_of(findings)
    sought = f"the {NATURAL.in_words(effect)}"
    if size is None:
        # A size's first few trials would give a power of 0 or 1, with no error.
        points = [point for point in points if point.trials >= min(FEWEST_TRIALS, protocol.replicates)]
        if not (points and findings.power and protocol.sizes):
            return ""
        powers = (f"{percent(point.power[effect].value)} with {people(point.size)}" for point in points)
        if len(points) > 1:
            return f"The power to detect {sought} is {listed(powers, len(points))}."
        (point,) = points
    else:
        point, target = next(point for point in points if point.is_found), level_text(protocol.wanted_power or 0)
        if size.status == "searching":
            return f"So far, {target} power for {sought} seems to need between {size.lower:,} and {people(size.upper)}."
        if size.status == "beyond":
            return (
                f"No trial of up to {people(size.people)}, the most that can be simulated, has {target} power to "
                f"detect {sought}. At that size it is {_power(point.power[effect])}."
            )
    said = [f"A trial of {enrolled(protocol, point.size, name)}, has a power of {_power(point.power[effect])}"]
    said.append(f"to detect {sought}.")
    if briefly:
        return " ".join(said)
    if size and size.status == "smallest":
        said.append("That is the smallest such trial that can be analysed.")
    elif size and size.lower < size.upper:
        said.append(f"The size for {target} power lies between {size.lower:,} and {size.upper:,} (95% Monte Carlo")
        said.append("interval).")
    return " ".join([*said, _at(point, effect)])


def answers(plan: TrialPlan, briefly: bool = False) -> list[str]:
    """Of each scenario that has one yet."""
    found = {name: answer(plan, name, briefly) for name in plan.findings}
    return [f"{name}: {text}" if len(found) > 1 else text for name, text in found.items() if text]


def _effects(protocol: Protocol, population: Population) -> str:
    terms, ratio = terms_in_force(population), population.outcome.ratio
    shown = {term: brief(value) for term, value in terms.items() if isinstance(value, int | float)}
    mediator, outcome, moved = f"“{protocol.mediator_name}”", f"“{protocol.outcome_name}”", terms["effect_on_mediator"]
    if share := terms.get("mediator_share"):
        first = f"the share with {mediator} from {level_text(share)} to {level_text(share + moved)}"
        step = "Having it"
    else:
        first = f"the mean of {mediator} by {shown['effect_on_mediator']}, against an SD of {shown['mediator_sd']}"
        step = "Each unit of it"
    second = f"multiplies the {ratio.removesuffix(' ratio')} of" if ratio else "changes the mean of"
    second += " a higher grade of" * (population.scenario.kind == "ordinal")
    direct = f"has {'an' if ratio.startswith('o') else 'a'} {ratio} of" if ratio else "makes a difference of"
    has_direct = population.effects.direct != 0
    spillover = (
        f" As a spillover, each unit of a cluster's mean mediator also {second} {outcome} by {shown['spillover']}."
        if population.effects.spillover
        else ""
    )
    return (
        f"“{protocol.active_name}” is taken to change {first}. {step} {second} {outcome} by "
        f"{shown['effect_on_outcome']}, and at a fixed mediator the treatment "
        f"{f'{direct} ' + shown['direct_effect'] if has_direct else 'has no effect'}.{spillover}"
    )


def _time(value: float, unit: str | None) -> str:
    return f"{brief(value)} {unit}{'s' * (value != 1)}" if unit else brief(value)


def _by(value: float, unit: str | None) -> str:
    return f" by {'time ' * (not unit)}{_time(value, unit)}"


def _compared(protocol: Protocol, population: Population) -> str:
    """The scale of the effects, with the horizon or the grade without which they would mean nothing."""
    terms, scale = terms_in_force(population), population.outcome.family.scales["difference"].lower()
    if "threshold" in terms:
        return f"{scale}s for a score of {brief(terms['threshold'])} or above"
    return f"{scale}s{_by(terms['horizon'], protocol.time_unit) if 'horizon' in terms else ''}"


def _people(protocol: Protocol, population: Population) -> str:
    terms = terms_in_force(population)

    def time(term: str) -> str:
        return _time(terms[term], protocol.time_unit)

    def by(term: str) -> str:
        return _by(terms[term], protocol.time_unit)

    by_horizon = by("horizon") if population.outcome.censors else ""
    per_unit = f" a {protocol.time_unit}" if protocol.time_unit and "follow_up" in terms else ""
    clauses = {
        "outcome_sd": lambda value: f"the outcome's SD is {brief(value)}",
        "control_risk": lambda value: f"the control arm's risk is {level_text(value)}{by_horizon}",
        "control_rate": lambda value: f"the control arm's rate is {brief(value)}{per_unit}",
        "dispersion": lambda value: f"the count's dispersion is {brief(value)}",
        "control_shares": lambda value: f"the control arm's grades hold {', '.join(map(level_text, value))} in turn",
        "median_survival": lambda _: f"the control arm's median time to the event is {time('median_survival')}",
        "early_risk": lambda value: f"its risk{by('mediator_time')} is {level_text(value)}",
        "competing_risk": lambda value: f"a competing event alone has a risk of {level_text(value)}{by_horizon}",
        "mediator_time": lambda value: (
            f"the mediator is measured {'after ' + time('mediator_time') if value else 'as follow-up starts'}"
        ),
        "accrual": lambda _: f"recruitment takes {time('accrual')}",
        "follow_up": lambda _: f"follow-up lasts {'at least ' * bool(terms.get('accrual'))}{time('follow_up')}",
        "cluster_size": lambda value: f"each “{protocol.cluster_name}” has {people(value)} on average",
        "cluster_cv": lambda value: f"the coefficient of variation of their sizes is {brief(value)}",
        "icc": lambda value: f"the outcome's intraclass correlation is {brief(value)}",
        "mediator_icc": lambda value: f"the mediator's is {brief(value)}",
        "mediator_baseline_correlation": lambda value: f"the mediator's correlation with baseline is {brief(value)}",
        "outcome_baseline_correlation": lambda value: f"the outcome's correlation with baseline is {brief(value)}",
        "missing_mediator": lambda value: f"{level_text(value)} give no mediator",
        "dropout": lambda value: f"{level_text(value)} drop out{by_horizon}" if value else "no one drops out",
    }
    found = [clause(terms[term]) for term, clause in clauses.items() if term in terms]
    said = f"It is assumed that {listed(found, len(found))}."
    covariates = protocol.covariate_names(population.scenario)
    return said + f" The analysis adjusts for {quoted(covariates, len(covariates))}." * bool(covariates)


def assumed(protocol: Protocol, population: Population) -> str:
    found = {name: fixed(value, effect_decimals(population)) for name, value in population.implied().items()}
    said = [_effects(protocol, population), _people(protocol, population)]
    said.append(
        f"As {_compared(protocol, population)}, these imply a total effect of {found['total']}, of which "
        f"{found['nie']} is indirect and {found['nde']} is direct."
    )
    if pilot := protocol.pilot:
        said.append(
            f"The terms started from a pilot of {people(pilot.people)}, “{pilot.name}”. For assurance, each trial took "
            "its effects from the pilot's posterior, while SDs and correlations were taken as known."
        )
    return " ".join(said)


def how_found(plan: TrialPlan, populations: Mapping[str, Population]) -> str:
    parts = (part for each in plan.findings.values() for part in (each.power, each.search, each.assurance))
    trials, protocol = sum(tally.trials for part in parts for tally in part.values()), plan.protocol
    shape = "binary" if populations[MAIN].scenario.mediator_share else "normal"
    return (
        f"Power was found by simulating {counted(trials, 'trial')} in dpmed {plan.version}, with seed {protocol.seed}. "
        f"Each was put through the planned analysis, with one chain of at least {DRAWS[0]} draws, and an effect "
        f"counted as detected if its {level_text(protocol.level)} credible interval excluded zero. The mediator was "
        f"{shape}. {NOT_ALLOWED_FOR}"
    )
