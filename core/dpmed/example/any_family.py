"""A small trial with an outcome of any family, which compiles that family's sampler and checks an installation."""

import numpy as np
import pandas as pd

from dpmed.data.load import load_table
from dpmed.data.table import Table
from dpmed.outcomes import FAMILIES
from dpmed.spec import Spec
from dpmed.spec.source import Source

PEOPLE, SITES = 300, 30


def family_example(family: str) -> tuple[Table, Spec]:
    """The spec leaves out `site` and `second_mediator`."""
    rng = np.random.RandomState(0)  # whose stream, unlike a Generator's, no release of NumPy may change
    person, (risk, first, second, error) = np.arange(PEOPLE), rng.standard_normal((4, PEOPLE))
    arm, site = person % 2, person * SITES // PEOPLE
    mediator, second_mediator = 0.7 * arm + 0.3 * risk + first, 0.4 * arm + second
    latent = 0.2 * arm + 0.4 * mediator + 0.2 * second_mediator + 0.3 * risk + 0.3 * np.sin(site) + 0.7 * error
    settings = {"treatment": arm, "mediator": mediator, "covariates": risk, **FAMILIES[family].example(latent)}
    columns = {role: values for role, values in settings.items() if isinstance(values, np.ndarray)}
    frame = pd.DataFrame(columns).assign(second_mediator=second_mediator, site=site)
    spec = Spec.checked(settings | {role: role for role in columns} | {"outcome_type": family})
    return load_table(frame, Source()), spec
