"""What is printed of clusters and sampling weights."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dpmed
from benchmarks.designs import DESIGNS, simulate
from dpmed.analysis.fit import Fit
from dpmed.cli.as_json import result_json
from dpmed.cli.output import Output
from dpmed.data.clusters import clusters_of
from dpmed.progress import no_progress
from dpmed.report import figures, tables
from dpmed.report.figures.clusters import MOST_POINTS
from dpmed.report.writers.drawing import draw
from tests.report.readers import squeezed, text_of
from tests.report.test_bundle import needs_r, run_r, unpacked
from tests.report.test_outcomes import prose

CLASSES = simulate("spillover", 0)
WEIGHTED = simulate("weighted", 0)


def fitted(name, frame=None, **settings):
    frame = simulate(name, 0) if frame is None else frame
    return dpmed.analyze(
        frame,
        **(DESIGNS[name].settings | {"seed": 1, "draws": 100} | settings),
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
    trial = replace(trial, clusters=clusters_of("c", "c", np.arange(len(trial)) // 3, trial.arm))
    large = Fit(replace(fit.comparison, trial=trial), fit.spec, fit.sampled)
    large.overlap = fit.overlap
    figure = figures.cluster_means(large)
    assert [MOST_POINTS / 2 < len(layer.x) <= MOST_POINTS for layer in figure.panels[0].layers] == [True, True]
    assert "One cluster in" in figure.note


@pytest.mark.parametrize(
    ("case", "said", "unsaid"),
    [
        ("classes", ["random intercept", "VanderWeele TJ, Hong", "Bell RM", "nothing passes between"], ["carry-over"]),
        ("crossover", ["Mundlak Y", "affects a later one", "whole clusters"], ["spillover", "random slope"]),
        ("weighted", ["pseudo-likelihood", "Bell RM", "weighted population"], ["cluster"]),
        ("numeric", ["regression for its mean"], ["Fisher scoring", "cluster", "Bell RM", "sampling weights"]),
    ],
)
def test_the_methods_are_true_of_the_design(request, case, said, unsaid):
    text = squeezed(prose(request.getfixturevalue(case), "assumptions", "methods")).lower()
    assert [each for each in said if squeezed(each).lower() not in text] == []
    assert [each for each in unsaid if squeezed(each).lower() in text] == []


def test_a_binary_outcome_with_clusters_is_said_to_be_logistic():
    result = fitted("binary_clusters")
    trial, model = result.fit().trial, result.plan.model
    text = " ".join([*model.describe(trial, result.spec), model.describe_sampler(trial)])
    assert [each in text for each in ("logistic regression", "Fisher scoring", "latent")] == [True, True, False]


@pytest.mark.slow
@pytest.mark.parametrize(("case", "kind"), [("classes", "docx"), ("classes", "xlsx"), ("crossover", "html")])
def test_no_report_names_a_cluster(request, tmp_path, case, kind):
    request.getfixturevalue(case).export(path := tmp_path / f"report.{kind}")
    assert ("Ward-" in (text := text_of(path)), "ICCofm" in squeezed(text)) == (False, True)


def test_json_holds_the_clusters_and_names_none(classes):
    found = json.loads(text := result_json(classes, Output(), [], no_progress))
    assert (found["arrangement"], found["clusters"]["clusters"]["both"], "Ward-" in text) == ("randomised", 40, False)
    assert found["effects"]["nie_spillover"]["estimate"] == classes.effects().estimate["nie_spillover"]


def test_observed_means_are_weighted_and_the_baseline_table_says_that_it_is_not():
    frame = WEIGHTED.assign(m=1 * (WEIGHTED.m > 0.3))
    result = fitted("weighted", frame)
    shown = [y for layer in figures.outcome_curve(result.fit()).panels[0].layers[2::3] for y in layer.y]
    assert shown == pytest.approx([np.average(own.y, weights=own.weight) for _, own in frame.groupby(["z", "m"])])
    assert "unweighted" in " ".join(tables.baseline(result).footnotes)


@pytest.mark.slow
@needs_r
@pytest.mark.parametrize(
    ("case", "spoiled"),
    [("classes", {"mean_mediator": 0}), ("weighted", {"weight": 1}), ("crossover", {"cluster": range(120)})],
)
def test_r_agrees_only_if_it_allows_for_the_design(request, tmp_path, case, spoiled):
    unpacked(request.getfixturevalue(case), tmp_path)
    status, found = run_r(tmp_path)
    assert (status, "nie_spillover" in found) == (0, case == "classes")
    pd.read_csv(path := tmp_path / "data/coded_1.csv").assign(**spoiled).to_csv(path, index=False)
    assert run_r(tmp_path)[0] == 1
