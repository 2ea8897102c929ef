"""One plan at the command line: simulate with a progress bar, print, and write the files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from dpmed.atomic import check_writable
from dpmed.cli import BAD_INPUT, INTERRUPTED
from dpmed.cli.interruption import Interruption
from dpmed.cli.session import progress_bar, remove_drafts
from dpmed.cli.terminal import complain
from dpmed.errors import InputError
from dpmed.planning.findings import TrialPlan
from dpmed.planning.pilot import overridden, pilot_terms
from dpmed.planning.simulator import simulators_of
from dpmed.planning.study import Study
from dpmed.planning.table import implied_table, power_table
from dpmed.project import choose_analysis, open_project
from dpmed.project.plans import open_plan, project_at, save_plan
from dpmed.report.planning.document import check_plan_export, export_plan
from dpmed.report.planning.terms import implied_effects, terms_table
from dpmed.report.printout import plan_summary, plan_warnings
from dpmed.report.writers.terminal import print_blocks
from dpmed.spec.planning import Protocol

if TYPE_CHECKING:
    from dpmed.cli.power import PlanOptions


def _scenarios(given: Sequence[str]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for text in given:
        name, _, changes = (part.strip() for part in text.rpartition(":"))
        pairs = [word.partition("=") for word in changes.split()]
        if not (name and pairs and all(equals for _, equals, _ in pairs)) or name in found:
            fix = "Write it as 'Weaker: effect_on_mediator=0.4 dropout=0.2', with a name of its own."
            raise InputError(f"“{text}” is not a scenario.", field="scenario", fix=fix)
        found[name] = {
            term.replace("-", "_"): value.split(",") if "," in value else value or None for term, _, value in pairs
        }
    return found


def _from_pilot(options: PlanOptions) -> dict[str, Any]:
    if options.pilot is None:
        if options.analysis or options.of_active or options.of_mediator:
            raise InputError("An analysis, an arm or a mediator is named, but no pilot.", field="pilot")
        return {}
    chosen = choose_analysis(open_project(options.pilot), options.analysis)
    if (result := chosen.result) is None:
        raise InputError(f"“{chosen.name}” was saved before it was run.", field="pilot")
    return pilot_terms(result, options.of_active, options.of_mediator)


def _protocol(saved: Path | None, options: PlanOptions, terms: dict[str, Any]) -> tuple[Protocol, TrialPlan | None]:
    """With the saved plan, if that already holds the answer."""
    if saved and options.pilot:
        raise InputError("A plan starts from a saved one or from a pilot, and not from both.", field="pilot")
    before = open_plan(saved) if saved else None
    terms |= {"scenarios": _scenarios(options.scenario)} if options.scenario else {}
    protocol = Protocol.checked(overridden(dict(before.protocol) if before else _from_pilot(options), terms))
    if before and before.complete and before.protocol.same_numbers(protocol):
        return protocol, before.model_copy(update={"protocol": protocol})
    return protocol, None


def _simulated(study: Study, interruption: Interruption) -> TrialPlan:
    with progress_bar() as bar, closing(study.steps()) as steps:
        task = bar.add_task("Preparing the sampler (the first run compiles it)", total=1)
        for _ in steps:
            bar.update(task, completed=study.fraction, description=f"Simulated {study.trials:,} trials")
            if interruption.pressed:
                break
    return study.plan()


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))


def _print(plan: TrialPlan, as_json: bool) -> None:
    protocol, warnings = plan.protocol, plan_warnings(plan)
    populations = {name: each.population for name, each in simulators_of(protocol).items()}
    if as_json:
        found: dict[str, Any] = {"protocol": protocol.model_dump(mode="json", exclude={"pilot"}), "warnings": warnings}
        found["implied"] = _records(implied_table(protocol))
        if plan.findings:
            sizes = {name: each.size and each.size.model_dump() for name, each in plan.findings.items()}
            found |= {"power": _records(power_table(plan)), "size": sizes, "complete": plan.complete}
        print(json.dumps(found, indent=1, ensure_ascii=False), flush=True)
        return
    print_blocks([terms_table(populations, protocol.time_unit), implied_effects(populations), *plan_summary(plan)])


def plan_trial(saved: Path | None, options: PlanOptions, terms: dict[str, Any]) -> int:
    """The exit status. No failure to write one file keeps the others from being written."""
    protocol, plan = _protocol(saved, options, terms)
    targets, status = [*filter(None, [options.save]), *options.export], 0
    if options.implied:
        if targets:
            raise InputError("With --implied nothing is simulated, so there is no plan to write.", field="implied")
        _print(TrialPlan(protocol=protocol), options.json)
        return status
    for path in options.export:
        check_plan_export(path)
    if options.save:
        if options.save.suffix.lower() != ".dpmed":
            raise InputError("A project's name must end in .dpmed.", field="save")
        check_writable(options.save)
        project_at(options.save)  # one that cannot be read is refused now, and not after the simulation
    existed, interruption = bool(options.save and options.save.exists()), Interruption(partial(remove_drafts, targets))
    with interruption.listening():
        plan = plan or _simulated(Study(protocol, options.threads, curve=bool(targets)), interruption)
        _print(plan, options.json)
        for path in targets:
            try:
                if interruption.pressed and (path != options.save or (existed and not plan.complete)):
                    raise InputError(f"{path.name} was not written, because of Ctrl-C.")
                (save_plan if path == options.save else partial(export_plan, paper=options.paper))(plan, path)
            except InputError as failure:
                complain(failure)
                status = BAD_INPUT
    return INTERRUPTED if interruption.pressed else status
