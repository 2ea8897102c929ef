"""Clusters in one arm only, as where group therapy is set against usual care."""

from collections.abc import Iterator

import numpy as np

from dpmed.data import offers
from dpmed.data.clusters import FEWEST_CLUSTERS
from dpmed.data.identifiers import looks_like_therapy_group
from dpmed.data.stops.study import Stop, Study
from dpmed.wording import counted


def therapy_groups(study: Study) -> Iterator[Stop]:
    """Much else is recorded in one arm only, such as attendance, so the name must tell too."""
    for name, groups in study.groups.items():
        if study.roles.cluster or name in study.after_treatment or not looks_like_therapy_group(name):
            continue
        values, shared = np.count_nonzero(groups.people, axis=0), np.count_nonzero(groups.people > 1, axis=0)
        alone, grouped = values.argmin(), shared.argmax()
        if values[alone] > 1 or shared[grouped] < FEWEST_CLUSTERS:
            continue
        # One code for a whole arm, such as 0, would make it a single cluster.
        is_blank, count = values[alone] == 0, counted(int(shared[grouped]), "group")
        yield Stop(
            (name,),
            f"“{name}” puts arm “{study.arm_names[grouped]}” into {count}, and arm “{study.arm_names[alone]}” into "
            "none. People who are treated together tend to fare alike, so the intervals would be too narrow.",
            "Make it the cluster." if is_blank else "Leave it blank for those in no group, and make it the cluster.",
            f"it puts one arm into {count}. If their people fare alike, the intervals are too narrow",
            "cluster",
            [offers.in_role(study.roles, name, "cluster")] * bool(is_blank),
        )
        return
