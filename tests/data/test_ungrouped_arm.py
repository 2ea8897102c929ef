"""An arm without groups, whose cluster is written as a word and not left blank."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError, analyze


def test_one_label_for_an_arm_without_groups_is_told_to_be_blank() -> None:
    rng, people = np.random.default_rng(0), np.arange(200)
    groups = np.where(people % 2, (people % 20).astype(str), "none")
    data = pd.DataFrame({"z": people % 2, "m": rng.normal(size=200), "y": rng.normal(size=200), "c": groups})
    with pytest.raises(InputError, match="leave their cells blank"):
        analyze(data, treatment="z", mediator="m", outcome="y", cluster="c")
