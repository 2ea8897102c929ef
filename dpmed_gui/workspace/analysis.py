"""One named analysis as the window holds it: its inputs with their history, and its result."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from dpmed.spec import NO_REFIT, Sensitivity, Spec
from dpmed_gui.workspace.outcome import neutral_settings
from dpmed_gui.workspace.words import words_for

if TYPE_CHECKING:
    from dpmed.analysis.fitted import Fitted
    from dpmed.analysis.run import Run
    from dpmed.data.table import Table
    from dpmed.outcomes import Family

MERGE_SECONDS = 0.6
MOST_UNDO = 200


class Inputs(NamedTuple):
    spec: Spec
    table: Table | None
    path: Path | None


@dataclass(eq=False)
class Analysis:
    name: str
    inputs: Inputs
    fitted: Fitted | None = None  # as it was sampled
    run: Run | None = None  # the live chains behind `fitted`, unless it came from a file
    worst_check: str | None = None  # pass, warn or fail, once the checks of `fitted` have been made
    checked_mean: Family | None = None  # the one that they spoke of, such as the risk by one horizon
    exported: Spec | None = None  # the settings under which a report of `fitted` was last written
    earlier: list[Inputs] = field(default_factory=list)
    later: list[Inputs] = field(default_factory=list)
    _worded: tuple[Fitted, dict[str, Any], Fitted] | None = None  # kept, since new words begin a fit's memos afresh
    _last_edit: tuple[frozenset[str], float] = (frozenset(), 0.0)

    def change(self, inputs: Inputs, fields: frozenset[str] = frozenset()) -> None:
        """Quick changes to the same sensitivity setting, as from a held arrow key, are undone together."""
        last_fields, last_time = self._last_edit
        repeated = fields and fields == last_fields and fields <= set(Sensitivity.model_fields)
        if not (repeated and monotonic() - last_time < MERGE_SECONDS):
            self.earlier = [*self.earlier[-MOST_UNDO:], self.inputs]
        self.inputs, self.later, self._last_edit = inputs, [], (fields, monotonic())

    def step(self, source: list[Inputs], target: list[Inputs]) -> None:
        target.append(self.inputs)
        self.inputs, self._last_edit = source.pop(), (frozenset(), 0.0)

    @property
    def out_of_date(self) -> bool:
        """A seed or a number of draws that is left open accepts whatever the run used."""
        if self.fitted is None:
            return False
        (spec, table, _), used = self.inputs, self.fitted.spec
        filled = spec.replace(seed=used.seed if spec.seed is None else spec.seed, draws=spec.draws or used.draws)
        return table is None or table.checksum != self.fitted.checksum or not filled.same_fit(used)

    def shown(self) -> Fitted | None:
        """The result under those of the sensitivity settings that it can take, and marked if it is out of date."""
        if self.fitted is None:
            return None
        spec = self.inputs.spec.replace(**neutral_settings(self.fitted, self.inputs.spec))
        words = words_for(self.fitted.plan, spec)
        if self._worded is None or self._worded[:2] != (self.fitted, words):
            self._worded = self.fitted, words, self.fitted.with_spec(self.fitted.spec.replace(**words))
        chosen = self.fitted.spec.replace(**{name: getattr(spec, name) for name in NO_REFIT} | words)
        # Not `Fitted.with_settings`, for which an ε of None means "as before" and not "the default".
        return replace(self._worded[2].with_spec(chosen), out_of_date=self.out_of_date)
