"""The two links: the treatment's effect on the mediator, and the mediator's on the outcome."""

from types import MappingProxyType

import numpy as np

from dpmed.data.lattice import neighbouring_values
from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Estimand
from dpmed.models.posterior import Posterior
from dpmed.models.sets import widened
from dpmed.spec.sensitivity import Scale

TO_MEDIATOR, TO_OUTCOME = "treatment_to_mediator", "mediator_to_outcome"


def _on_lattice(trial: Trial, posterior: Posterior) -> np.ndarray:
    """For a model whose f and q are the whole of it."""
    values, counts, shares = trial.lattice.values, trial.lattice.counts, posterior.shares
    below, above = neighbouring_values(values, counts / counts.sum())
    secants = [np.interp(above, values, one) - np.interp(below, values, one) for one in np.eye(len(values))]
    secants = np.divide(secants, above - below, where=above > below, out=np.zeros_like(secants))
    slopes = (posterior.outcome_curve(1, 1) @ secants * shares[:, 1]).sum(axis=1)
    return np.column_stack([(shares[:, 1] - shares[:, 0]) @ (values - values.mean()), slopes])


class Links(Estimand):
    """E[M1] − E[M0], and the mean slope of μ(1, m, x) in m over the active arm."""

    labels = MappingProxyType({TO_MEDIATOR: "Treatment to mediator", TO_OUTCOME: "Mediator to outcome"})

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        found = _on_lattice(trial, posterior) if posterior.lattice_is_whole else posterior.kept("links", "The links")
        return dict(zip(self.labels, widened(found, posterior.sets).T, strict=True))


LINKS = Links()
