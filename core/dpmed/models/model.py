"""What every model must say of itself. Nothing here loads a sampler until one is asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from dpmed.data.trial import Trial
    from dpmed.models.posterior import Posterior, Sampler
    from dpmed.spec import Settings, Spec

CHECKPOINTS = (500, 1000, 2000, 4000, 8000, 16000, 32000)
WARMUP_OF_ALL_SETS, LEAST_WARMUP = 12_500, 100


class Variant(NamedTuple):
    """A model with a set of priors, which another analysis may be compared with."""

    label: str
    settings: Mapping[str, Any]
    flexible: bool = True


class Model(ABC):
    name: str  # its value of the setting `model`
    label: str
    noun: str  # as it stands in a sentence
    merit: str  # beside the other models
    needs: str
    priors: type[Settings]
    variants: Mapping[str, Variant]
    warmup: int
    # Whether it describes the mediator's distribution, which a predictive check can then test.
    fits_mediator: bool
    takes_covariates: bool

    def obstacle(self, trial: Trial) -> str | None:
        """Why it cannot be fitted, as a clause."""
        return None

    def checkpoints(self, trial: Trial) -> tuple[int, ...]:
        """The draws a chain at which convergence is tested."""
        return CHECKPOINTS

    def warmup_under(self, spec: Spec, sets: int) -> int:
        """Of each chain in each imputed set. With very many sets, a long one would be nearly all the work."""
        return min(self.warmup, max(WARMUP_OF_ALL_SETS // sets, LEAST_WARMUP)) if spec.warmup is None else spec.warmup

    def on_common_knots(self, trials: Sequence[Trial]) -> Sequence[Trial]:
        """Imputed sets, whose curves must be at the same times to be pooled."""
        return trials

    def variant(self, spec: Spec) -> str:
        """The key of `variants` that these settings are nearest."""
        return self.name

    def needs_every_integer(self, spec: Spec) -> bool:
        """Whether its lattice has a cell for every whole number, and not only for the values observed."""
        return False

    def strained_priors(self, spec: Spec, posterior: Posterior) -> str:
        """A sentence if the draws press against a limit of the priors."""
        return ""

    @abstractmethod
    def sampler(self, trial: Trial, spec: Spec, checkpoint: Callable[[], None]) -> Sampler:
        """`checkpoint` is called often, and raises to give up."""

    @abstractmethod
    def draw_bytes(self, trial: Trial) -> int:
        """About the size of one draw."""

    @abstractmethod
    def scaled_priors(self, spec: Spec, factor: float) -> tuple[dict[str, Any], str]:
        """Settings for priors that are so many times as wide, and a sentence that says what they are."""

    @abstractmethod
    def misfit_advice(self, spec: Spec) -> str: ...

    @abstractmethod
    def describe(self, trial: Trial, spec: Spec) -> list[str]:
        """Paragraphs for a report's methods, true of this trial and these priors."""

    @abstractmethod
    def describe_briefly(self, trial: Trial) -> str:
        """One sentence, for a paper."""

    @abstractmethod
    def describe_sampler(self, trial: Trial) -> str: ...
