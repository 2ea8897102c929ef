"""The Python face of dpmed."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Literal, ParamSpec, cast

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import make_plan
from dpmed.analysis.run import Run
from dpmed.data.load import Data, load_table
from dpmed.errors import InputError
from dpmed.planned import Planned
from dpmed.planning.pilot import protocol_from
from dpmed.planning.study import Study
from dpmed.planning.table import implied_table
from dpmed.result import Result
from dpmed.spec import Spec
from dpmed.spec.dp_priors import BetaMixture, Kernel
from dpmed.spec.keywords import FilePath, Level, Levels, Names
from dpmed.spec.planning import Prespecified
from dpmed.spec.presentation import Better, Paper
from dpmed.spec.recipe import Recipe
from dpmed.spec.roles import OutcomeType
from dpmed.spec.sensitivity import Scale, Summary, Tilt, Value

Arguments = ParamSpec("Arguments")


def _settling(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hand `analyze` its settings checked and complete. Only out here can those given be told from its defaults."""

    @wraps(function)
    def settled(data: Data, *, threads: int | None = None, **given: Any) -> Result:
        if given.get("plan") is not None:
            from dpmed.project.plans import under_plan  # slow to import

            given = under_plan(given)
        return cast(Callable[..., Result], function)(data, threads=threads, **dict(Spec.checked(given)))

    return cast(Callable[Arguments, Result], settled)


@_settling
def analyze(
    data: Data,
    *,
    treatment: str | None = None,
    mediator: Names = (),
    outcome: str | None = None,
    control: Level | None = None,
    active: Levels = (),
    pool: Mapping[str, Sequence[Level]] | None = None,
    event: Level | None = None,
    covariates: Names = (),
    missing: Literal["at_random", "complete_cases", "no_event"] = "at_random",
    seed: int | None = None,
    outcome_type: OutcomeType | None = None,
    outcome_order: Levels = (),
    exposure: str | None = None,
    time: str | None = None,
    competing: Levels = (),
    mediator_time: float | None = None,
    paths: Literal["parallel", "ordered", "separate"] = "parallel",
    mediator_order: Levels = (),
    bounds: tuple[float, float] | None = None,
    auxiliary: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    subgroup: str | None = None,
    moderator: str | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    imputation: str | None = None,
    as_is: Names = (),
    plan: Planned | Prespecified | FilePath | None = None,
    labels: Mapping[str, str] | None = None,
    arm_labels: Mapping[Any, str] | None = None,
    units: Mapping[str, str] | None = None,
    better: Better | None = None,
    title: str | None = None,
    authors: Names = (),
    paper: Paper = "a4",
    figures: Mapping[str, Mapping[str, Any]] | None = None,
    scale: Scale = "difference",
    level: float = 0.95,
    summary: Summary | None = None,
    horizon: float | None = None,
    threshold: Level | None = None,
    fixed_at: Levels = (),
    confounding: Value = 0.0,
    confounded: str | None = None,
    chi: Value = 1.0,
    delta: Value = 0.0,
    tilt: Tilt = "risk",
    epsilon: Value | None = None,
    rho: Value | None = None,
    missing_shift: tuple[float, float] = (0.0, 0.0),
    theta: float = 0.5,
    group_size: int | None = None,
    model: Literal["auto", "dp", "regression"] = "auto",
    preset: Literal["default", "published"] = "default",
    kernel: Kernel | None = None,
    shared_base: bool | None = None,
    shape_limit: float | None = None,
    shape_taper: float | None = None,
    k_range: tuple[int, int] = (1, 20),
    control_k_range: tuple[int, int] | None = None,
    active_k_range: tuple[int, int] | None = None,
    base: BetaMixture | None = None,
    control_base: BetaMixture | None = None,
    active_base: BetaMixture | None = None,
    effect_scale: float = 1.0,
    covariate_scale: float = 0.5,
    curve_scale: float = 0.3,
    interaction_scale: float = 0.15,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    threads: int | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    header_rows: int | None = None,
    last_row: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    missing_codes: Levels | None = None,
    catalogue: FilePath | None = None,
    build: Mapping[str, Any] | Recipe | FilePath | None = None,
    version: Literal[2] = 2,
) -> Result:
    """Split a randomised treatment's effect into the part that runs through a mediator, and the rest.

    Only `treatment`, `mediator` and `outcome` are always needed. The settings from `labels` to `group_size` can be
    changed afterwards with no refit, by `Result.with_settings`.

    Parameters
    ----------
    data
        A DataFrame with one row per person, or the path of a CSV, Excel, SAS, SPSS, Stata, R or other data file.
    treatment
        The column that holds the randomised arm.
    mediator
        The column through which the treatment may work, or a list of up to ten.
    outcome
        The column that holds the outcome. For a time to an event, the status at the end of follow-up.
    control, active
        The control arm, needed unless the arms are 0/1, and the arms to compare with it: by default, all the others.
    pool
        Arms to analyse as one, such as `{"Drug": ["Low dose", "High dose"]}`.
    event
        The value of a binary outcome or a status that counts as the event, needed unless it is 0/1.
    covariates
        Baseline columns that may affect both the mediator and the outcome.
    missing
        Keep everyone under missing at random, keep complete cases only, or count a missing outcome as no event.
    seed
        The same seed gives the same numbers. If left out, one is drawn and recorded.
    outcome_type, outcome_order, exposure
        State the type of a count or of ordered grades, the grades from lowest to highest if they are text, and the
        column that says for how long a count was observed.
    time, competing, mediator_time
        For a time to an event: the column of follow-up, the statuses that preclude the event, and when the mediator
        was measured.
    paths
        Several mediators are analysed together in no order, together in the order given, or one at a time.
    mediator_order, bounds
        The levels of a text mediator from lowest to highest, and the least and most that a numeric one can be.
    auxiliary
        Columns measured between the mediator and the outcome that inform missing values.
    categorical, numeric
        Columns whose numbers are codes for categories, and those that only look like codes.
    subgroup, moderator
        A baseline column in whose levels, or a numeric one along which, the effects are also estimated.
    cluster, weights, imputation
        The columns of the cluster, of sampling weights, and of the number of each stacked imputed set.
    as_is
        Columns that stopped the analysis, which you have looked at and want taken as they are.
    plan
        A plan from `plan_trial`, or its project. It supplies the settings that are not given here.
    labels, arm_labels, units
        What reports call columns and arms, and each column's unit, such as `units={"weight": "kg"}`.
    better
        Which direction of the outcome is better. Results then give the probability of benefit.
    title, authors, paper
        Those of reports.
    figures
        Each figure's title, axes, size and colours, such as `{"forest": {"width": "one_column"}}`.
    scale, level
        The scale of the effects, and the probability that each credible interval holds.
    summary, horizon, threshold
        For times and grades: which mean is compared, up to what time, and at or above which grade.
    fixed_at
        Each mediator's value for the controlled direct effect. By default, its median in the control arm.
    confounding, confounded
        Hidden confounding of mediator and outcome, as a correlation, and the one mediator on which it acts. This and
        `chi`, `delta`, `epsilon` and `rho` may each be a (low, high) range.
    chi, delta, tilt, epsilon
        Hidden confounding as a ratio of risks (of odds, by `tilt`) or a shift of any other mean, and the smallest
        change in the mediator at which it acts.
    rho
        The correlation between a person's mediator under the two arms. By default, 0.5 given the covariates.
    missing_shift
        How far missing outcomes lie from those seen, as (control, active).
    theta, group_size
        The correlation between a person's two treated outcomes should Assumption 5 fail, and the size of the new
        group whose average effect is predicted.
    model
        By default, the Dirichlet-process model for a binary outcome without covariates, and otherwise regression.
    preset, kernel, shared_base, shape_limit, shape_taper
        The Dirichlet process's priors. The preset "published" has those of the 2012 article.
    k_range, control_k_range, active_k_range
        The range of its concentration K, in both arms or in one.
    base, control_base, active_base
        Its base as fixed (W, α1, β1, α2, β2), in both arms or in one. By default it is learned.
    effect_scale, covariate_scale, curve_scale, interaction_scale
        The scales of the regression's priors, in probits or in SDs of the outcome.
    chains, warmup, draws
        `warmup` and `draws` are for each chain. By default, sampling goes on until it has converged.
    threads
        How many chains run at once. It never changes the numbers.
    sheet, header_row, header_rows, last_row, separator, decimal, encoding, catalogue
        How the file is read. What is left out is worked out.
    missing_codes
        Values that mean missing in every column, such as -99.
    build
        A recipe, or its JSON file, for building one row per person from ADaM or other long tables.
    version
        The format of a saved spec that is passed as keywords.

    Returns
    -------
    Result
        Print it for a summary. `effects()` has the numbers, and `export("report.docx")` writes a report.

    Raises
    ------
    InputError
        Before any sampling, if the data or the settings cannot be analysed. Its `field` names the setting at fault.

    Examples
    --------
    The file is the one that `dpmed example --copy-to example.csv` writes.

    >>> result = dpmed.analyze(
    ...     "example.csv",
    ...     treatment="arm",
    ...     control="Newsletter",
    ...     mediator="days_monitored",
    ...     outcome="kept_weight_off",
    ...     event="Yes",
    ...     better="higher",
    ...     seed=1,
    ... )
    >>> indirect = result.effects().loc["nie"]
    """
    spec = Spec.checked({name: value for name, value in locals().items() if name in Spec.model_fields})
    return Result.of(Run(make_plan(load_table(data, spec), spec), threads).finish())


def load(path: FilePath, analysis: str | None = None) -> Result:
    """Open a saved result, with the same numbers and no refit. It warns if the data file has since changed or gone.

    Parameters
    ----------
    path
        A .dpmed project, from `Result.save`, the command line or the window.
    analysis
        The name of one of several in the project. By default, the one that was on show.
    """
    from dpmed.project import choose_analysis, open_project  # slow to import
    from dpmed.project.sources import source_notice

    chosen = choose_analysis(open_project(path), analysis)
    if chosen.result is None:
        raise InputError(f"“{chosen.name}” was saved before it was run.", fix="Run it with dpmed rerun.")
    if (notice := source_notice(chosen.result.plan.table, chosen.result.spec)) and notice.kind != "unchecked":
        warnings.warn(f"{notice.text} This result is of the data as they were.", stacklevel=2)
    return Result.of(chosen.result)


def power(
    *,
    sizes: Sequence[int] | None = None,
    effect_on_mediator: float | None = None,
    effect_on_outcome: float | None = None,
    direct_effect: float | None = None,
    target: float | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    pilot: Result | Fit | None = None,
    threads: int | None = None,
    **terms: Any,
) -> pd.DataFrame:
    """Simulate trials of these total sizes, and analyse each as `analyze` would.

        dpmed.power(sizes=[100, 200], effect_on_mediator=0.5, effect_on_outcome=0.3, direct_effect=0, seed=1)

    The table is indexed by size. `power` is the share of trials whose indirect effect's interval excludes zero,
    `mcse` its Monte Carlo error, and `width` the interval's mean width. `power_total` and so on are the total's.

    By default both variables are normal with error SD 1, and the effects are their regression coefficients. `terms`
    are the other fields of `dpmed.Protocol`. With a `target`, or no sizes, the row that `meets_target` is the size
    with that power. A `pilot` supplies the terms that are left out, and adds `assurance`.
    """
    effects = {"effect_on_mediator": effect_on_mediator, "effect_on_outcome": effect_on_outcome}
    terms |= effects | {"direct_effect": direct_effect, "sizes": sizes, "target": target}
    protocol = protocol_from(terms | {"replicates": replicates, "seed": seed}, pilot)
    return Planned(**dict(Study(protocol, threads, curve=False).finish())).power()


def plan_trial(*, pilot: Result | Fit | None = None, threads: int | None = None, **terms: Any) -> Planned:
    """Like `power`, but with a whole curve, and the plan can be saved and written out as a document."""
    return Planned(**dict(Study(protocol_from(terms, pilot), threads).finish()))


def implied_effects(*, pilot: Result | Fit | None = None, **terms: Any) -> pd.DataFrame:
    """The true total, direct and indirect effects under the terms of `power`, with no simulation."""
    return implied_table(protocol_from(terms, pilot))


def load_plan(path: FilePath) -> Planned:
    """The plan in a project, with the same numbers and no simulation."""
    from dpmed.project.plans import open_plan  # slow to import

    return Planned(**dict(open_plan(path)))
