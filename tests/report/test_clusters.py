"""What is printed of clusters and sampling weights."""

from dataclasses import replace

import numpy as np
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate
from dpmed.analysis.fit import Fit
from dpmed.data.clusters import clusters_of
from dpmed.report import figures, tables
from dpmed.report.figures.clusters import MOST_POINTS
from dpmed.report.writers.drawing import draw

CLASSES = simulate("spillover", 0)
WEIGHTED = simulate("weighted", 0)


def fitted(name, frame=None, **settings):
    frame = simulate(name, 0) if frame is None else frame
    return dpmed.analyze(
        frame,
        **(
            DESIGNS[name].settings
            | {"seed": 1, "draws": 100, "as_is": [*frame.filter(["clinic", "weight", "x1"])]}
            | settings
        ),
    )


@pytest.fixture(scope="module")
def classes():
    return fitted("spillover", CLASSES.assign(clinic="Ward-" + CLASSES.clinic.astype(str)))


@pytest.fixture(scope="module")
def weighted():
    return fitted("weighted")


@pytest.fixture(scope="module")
def crossover():
    frame = simulate("crossover", 0)
    return fitted("crossover", frame.assign(clinic="Ward-" + frame.clinic.astype(str)))


def numbers(table):
    return {row.cells[0].text.strip(): [n for cell in row.cells[1:] for n in cell.numbers] for row in table.rows}


def test_the_clusters_are_counted_in_each_arm(classes):
    sizes, found = CLASSES.groupby(["z", "clinic"]).size(), classes.clusters()
    assert classes.flow().loc["clusters"].tolist() == numbers(tables.flow(classes))["Clusters"] == [20, 20]
    assert found.loc["largest_size"].tolist() == [sizes[0].max(), sizes[1].max(), sizes.max()]
    assert found.loc["icc_mediator", "both"] == pytest.approx(0.1, abs=0.06)
    assert numbers(tables.clusters(classes))["ICC of y"] == found.loc["icc_outcome"].tolist()


def test_the_effective_sample_size_is_kishs(weighted):
    expected = [own.sum() ** 2 / (own**2).sum() for _, own in WEIGHTED.groupby("z").weight]
    assert weighted.flow().loc["effective_sample_size"].tolist() == pytest.approx(expected)
    assert numbers(tables.clusters(weighted))["Effective sample size"][:2] == pytest.approx(expected)


def test_a_plain_trial_has_no_such_table(binary, tmp_path):
    assert tables.clusters(binary) is None
    for ask in (binary.clusters, lambda: binary.export(tmp_path / "c.csv", table="clusters")):
        with pytest.raises(dpmed.InputError, match="no clusters"):
            ask()


def test_the_two_parts_stand_under_the_indirect_effect(classes, crossover):
    table, found = tables.effects(classes), classes.effects()
    assert [row[0] for row in numbers(table).values()][2:5] == [
        *found.estimate[["nie", "nie_individual", "nie_spillover"]]
    ]
    assert "safe from hidden differences between clusters" in " ".join(table.footnotes)
    assert [len(figures.forest(each).panels[0].right) for each in (classes, crossover)] == [5, 3]
    assert "spillover" not in str(tables.effects(crossover))


def test_each_point_is_a_clusters_mean(classes):
    figure = figures.cluster_means(classes.fit())
    means = CLASSES.groupby(["z", "clinic"]).filter(lambda own: len(own) > 2).groupby(["z", "clinic"]).mean()
    for arm, layer in enumerate(each for each in figure.panels[0].layers if each.role != "extra"):
        assert np.array(sorted(zip(layer.x, layer.y, strict=True))) == pytest.approx(
            means.loc[arm].sort_values("m")[["m", "y"]].to_numpy()
        )
    assert b"<svg" in draw(figure, "svg", 72)


def test_no_point_is_one_person(crossover):
    assert "no one is shown alone" in figures.cluster_means(crossover.fit()).message
    pooled, groups = figures.cluster_means(fitted("group_therapy").fit()).panels[0].layers[:2]
    assert (len(pooled.x), groups.role) == (1, "active")


def test_ten_thousand_clusters_make_few_points(classes):
    fit = classes.fit()
    trial = fit.trial.take(np.repeat(np.arange(800), 45))
    trial = replace(trial, clusters=clusters_of("c", "c", np.arange(len(trial)) // 3, trial.arm, trial.mediator.values))
    large = Fit(replace(fit.comparison, trial=trial), fit.spec, fit.sampled)
    large.overlap = fit.overlap
    figure = figures.cluster_means(large)
    assert [MOST_POINTS / 2 < len(layer.x) <= MOST_POINTS for layer in figure.panels[0].layers] == [True, True]
    assert "One cluster in" in figure.note
