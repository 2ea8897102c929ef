"""What a trial's mediators, and the levels of an unordered one, are called."""

from collections.abc import Sequence
from dataclasses import dataclass

from dpmed.data.trial import Mediator, Trial
from dpmed.estimands.links import component_names
from dpmed.wording import quoted

MOST_IN_A_TITLE = 3


def mediator_labels(trial: Trial) -> list[str]:
    """In the user's order."""
    return [each.label for each in trial.listed_mediators]


def mediators_quoted(trial: Trial) -> str:
    return quoted(mediator_labels(trial), len(trial.mediators))


def by_name_or_number(labels: Sequence[str], which: str = "the") -> str:
    """Many are only counted, since a table lists them."""
    return quoted(labels) if len(labels) <= MOST_IN_A_TITLE else f"{which} {len(labels)} mediators".lstrip()


def mediators_in_title(trial: Trial) -> str:
    return by_name_or_number(mediator_labels(trial)) + " together" * trial.several


def the_mediator(trial: Trial) -> str:
    """For a sentence that names it again and again."""
    return "the mediators" if trial.several else mediators_quoted(trial)


def any_mediator(trial: Trial) -> str:
    return "a mediator" if trial.several else mediators_quoted(trial)


@dataclass(frozen=True)
class Component:
    """What has links of its own: a mediator or, if it is unordered, one of its levels."""

    mediator: Mediator
    level: int | None = None

    @property
    def label(self) -> str:
        return self.mediator.label + (f" = {self.counted}" if self.mediator.unordered else "")

    @property
    def counted(self) -> str | None:
        """The level whose share the treatment moves. None where it moves a mean."""
        levels = self.mediator.levels or ()
        return levels[self.level] if self.level is not None else levels[1] if len(levels) == 2 else None

    @property
    def step(self) -> str:
        """What an effect of it is for."""
        levels = self.mediator.levels or ()
        if self.counted is None:
            return "a level" if levels else f"1 {self.mediator.unit.removesuffix('s') or 'unit'}"
        return f"“{self.counted}” against “{levels[0 if self.level is None else self.mediator.held_levels[0]]}”"

    @property
    def measure(self) -> str:
        """What an effect on it is."""
        if self.counted is None:
            return f"Mean difference{' in levels' * bool(self.mediator.levels)}"
        return f"Difference in the share with “{self.counted}”"


def components(trial: Trial) -> dict[str, Component]:
    """By their names in a table of links."""
    found = (Component(each, level) for each in trial.listed_mediators for level in each.held_levels.tolist() or [None])
    return dict(zip(component_names(trial).values(), found, strict=True))
