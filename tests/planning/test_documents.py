"""The plan as a document, in a project and at the command line, and an analysis's departures from it."""

import json
import re
import shlex

import numpy as np
import pytest

import dpmed
from dpmed import cli
from dpmed.planning.simulator import Simulator
from dpmed.project import open_project
from dpmed.project.shared_file import SharedFile
from dpmed.report.contents import build_document
from dpmed.report.document import Paragraph
from dpmed.report.planning.analysis_plan import shells, statements
from dpmed.report.planning.sample_size import assumed, enrolled
from dpmed.report.planning.specimen import Specimen
from dpmed.report.planning.tense import in_future
from dpmed.report.scripts import command_words
from dpmed.spec.planning import Protocol
from tests.planning.protocols import KINDS
from tests.report.readers import squeezed, text_of

QUICKLY = {"sizes": [200], "replicates": 4, "threads": 1}
PAST = re.compile(
    r"\b(?!dpmed)(?:\w+ed|was|were|had|did|could|took|came|went|gave|drew|ran|kept|made|held|left|lost|lay)\b"
)
AS_PARTICIPLE = re.compile(r"\b(?:be|is|are|been|being|have|has)(?: also| not)? $", re.IGNORECASE)
# Where these stand alone in the methods they are participles. A new past tense belongs in `tense.VERBS`.
PARTICIPLES = {
    "added", "assigned", "averaged", "capped", "censored", "compared", "distributed", "expected", "extended", "fitted",
    "fixed", "held", "included", "joined", "left", "lost", "need", "needed", "normalised", "occupied", "ordered",
    "penalised", "pooled", "randomised", "reduced", "restricted", "skewed", "standardised", "tailed", "tied",
    "truncated", "seed",
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_the_analysis_plan_has_no_past_tense_and_its_shells_no_numbers(kind):
    specimen = Specimen(Protocol.checked(KINDS[kind]))
    past = [
        paragraph.text[max(word.start() - 30, 0) : word.end()]
        for paragraph in statements(specimen)
        for word in PAST.finditer(paragraph.text)
        if word[0].lower() not in PARTICIPLES and not AS_PARTICIPLE.search(paragraph.text[: word.start()])
    ]
    assert past == []
    tables = [block for block in shells(specimen) if not isinstance(block, Paragraph)]
    cells = [
        cell.text
        for table in tables
        for row in table.rows
        for cell, column in zip(row.cells, table.columns, strict=True)
        if column.numeric
    ]
    assert len(tables) == 5
    assert set("".join(cells)) <= set("x.()% to")


def test_main_verbs_go_into_the_future_and_the_others_into_the_present():
    past = "The model also took each covariate that went with it; where events made a jump, it was also drawn."
    future = (
        "The model will also take each covariate that goes with it; where events make a jump, it will also be drawn."
    )
    assert in_future(past) == future


@pytest.mark.parametrize("kind", ["docx", "pdf"])
def test_the_document_has_the_size_the_methods_and_the_users_own_words(kind, tmp_path):
    name = "#who *had* <b>left</b> & was $lost$"
    plan = dpmed.plan_trial(**KINDS["numeric"], **QUICKLY, mediator_name=name, scenarios={"Loss": {"dropout": 0.2}})
    plan.export(path := tmp_path / f"plan.{kind}")
    text = squeezed(text_of(path))
    power = plan.power().loc[("Main", 200), "power"]
    for part in (
        f"A trial of 200 people, 100 to “Treatment” and 100 to “Control”, has a power of {power:.0%}",
        "a total effect of 0.150, of which 0.150 is indirect",
        f"The mediator will be “{name}”.",
        "The outcome will be modelled by a Bayesian regression for its mean.",
        "Scenario “Loss”.",
        "Shells of the tables",
        "Robins JM",
    ):
        assert squeezed(part) in text
    assert "\ue000" not in text


@pytest.mark.slow
def test_an_analysis_takes_its_plans_settings_and_lists_its_departures(tmp_path):
    names = {"mediator_name": "mediator", "outcome_name": "Death", "mediator_baseline_correlation": 0, "level": 0.9}
    plan = dpmed.plan_trial(**KINDS["time"] | names, **QUICKLY, horizon=20)
    plan.save(path := tmp_path / "plan.dpmed")
    assert dpmed.load_plan(path).power().equals(plan.power())
    with pytest.raises(dpmed.InputError, match="a plan, and no analysis"):
        dpmed.load(path)
    data = Simulator(plan.protocol).trial(200, np.random.default_rng(0)).rename(columns={"time": "months"})
    roles = {"treatment": "arm", "mediator": "mediator", "outcome": "outcome", "time": "months", "seed": 1}

    faithful = dpmed.analyze(data, **roles, covariates="x1", plan=path, threads=1)
    assert (faithful.spec.horizon, faithful.spec.mediator_time, faithful.spec.level) == (20, 3, 0.9)
    verdicts = faithful.departures()["verdict"]
    assert verdicts[verdicts != "As planned"].to_dict() == {"Outcome": "To confirm", "Covariates": "To confirm"}

    data.iloc[20:-20].rename(columns={"months": "days"}).to_csv(file := tmp_path / "trial.csv", index=False)
    other = dpmed.analyze(file, **roles | {"time": "days"}, plan=plan, effect_scale=2, threads=1).with_settings(
        horizon=12
    )
    departs = other.departures().query("verdict == 'Departs'")
    assert list(departs.index) == [
        "People randomised",
        "Unit of time",
        "Horizon",
        "Covariates",
        "The setting effect_scale",
    ]
    assert list(departs.loc["Horizon"])[:2] == ["20", "12"]
    other.save(path)
    assert dpmed.load_plan(path).findings == plan.findings
    report = build_document(dpmed.load(path), ["summary", "methods"])
    assert any("departs from the plan" in getattr(block, "text", "") for block in report.blocks())
    assert ["People randomised", "200", "160", "Departs"] in report.tables[-1].texts
    assert cli.run([*command_words(other.spec, file)[1:], "--save", str(tmp_path / "again.dpmed")]) == 0
    assert dpmed.load(tmp_path / "again.dpmed").spec.plan == other.spec.plan


def test_a_plan_that_was_changed_elsewhere_is_taken_in_or_refused_and_never_erased(tmp_path):
    plan = dpmed.plan_trial(**KINDS["numeric"], **QUICKLY)
    plan.save(path := tmp_path / "plan.dpmed")
    own = (file := SharedFile(path)).open()
    plan.model_copy(update={"protocol": plan.protocol.replace(title="Theirs")}).save(path)
    assert file.others_work(own)[0].plan.protocol.title == "Theirs"
    edited = type(own)((), plan=plan.model_copy(update={"protocol": plan.protocol.replace(title="Ours")}))
    with pytest.raises(dpmed.InputError, match="both here and elsewhere"):
        file.others_work(edited)


def test_the_command_gives_the_apis_numbers_and_reuses_a_saved_plan(tmp_path, capsys, monkeypatch):
    flags = shlex.split(
        "--effect-on-mediator -0.5 --effect-on-outcome 0.3 --sizes 40 80 --replicates 4 --seed 1 --threads 1"
    )
    saved, scenario = str(tmp_path / "plan.dpmed"), ["--scenario", "Loss [b]: dropout=0.2"]
    assert cli.run(["power", *flags, *scenario, "--json", "--save", saved]) == 0
    printed = json.loads(capsys.readouterr().out)
    terms = {"effect_on_mediator": -0.5, "effect_on_outcome": 0.3, "scenarios": {"Loss [b]": {"dropout": 0.2}}}
    table = dpmed.power(sizes=[40, 80], **terms, replicates=4, seed=1, threads=1)
    assert [row["width"] for row in printed["power"]] == pytest.approx(list(table["width"]), rel=1e-12)

    monkeypatch.delattr("dpmed.cli.plan_session.Study")
    assert cli.run(["power", saved, "--title", "Renamed", "--save", saved]) == 0
    assert "Scenario: Loss [b]" in capsys.readouterr().out
    assert open_project(saved).plan.protocol.title == "Renamed"
    assert cli.run(["power", saved, "--effect-on-outcome", "0.4", "--implied"]) == 0
    assert "−0.200" in capsys.readouterr().out
    for wrong, reason in ((["--scenario", "dropout"], "not a scenario"), (["--export", "plan.csv"], "End the name")):
        assert cli.run(["power", *flags, *wrong]) == 2
        assert reason in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "terms", "said"),
    [
        ("clusters", {"spillover": 0.1}, "cluster's mean mediator also changes the mean of “Outcome” by 0.1."),
        ("clusters", {"mediator_icc": 0.02}, "sizes is 0.4, the outcome's intraclass correlation is 0.05, the medi"),
        ("numeric", {"dropout": 0.125, "missing_mediator": 0.4}, "0.2, 40% give no mediator and 12.5% drop out."),
        ("competing", {}, "a competing event alone has a risk of 10% by 24 months"),
        ("time", {"horizon": 20, "dropout": 0}, "As risk differences by 20 months,"),
        ("grades", {}, "As risk differences for a score of 3 or above,"),
        ("grades", {}, "the odds of a higher grade of “Outcome” by 2"),
        ("count", {"time_unit": "year"}, "rate is 2 a year"),
    ],
)
def test_the_paragraph_states_the_terms_that_its_numbers_rest_on(kind, terms, said):
    protocol = Protocol.checked(KINDS[kind] | terms)
    assert said in assumed(protocol, Simulator(protocol).population)


def test_the_clusters_that_are_stated_add_up_to_the_people():
    equal, unequal = (Protocol.checked(KINDS["clusters"] | {"cluster_cv": cv}) for cv in (None, 0.4))
    assert enrolled(equal, 160).startswith("160 people in 8 clusters of 20, ")
    assert enrolled(equal, 150).startswith("150 people in 8 clusters of 18.8 on average, ")
    assert enrolled(unequal, 160).startswith("160 people in 8 clusters of 20 on average, ")
    assert enrolled(Protocol.checked(KINDS["groups"]), 300).endswith("the former in 8 clusters of 18.8 on average")


def test_arms_that_have_changed_sides_are_a_departure():
    plan = dpmed.plan_trial(**KINDS["numeric"], **QUICKLY, active_name="Drug", control_name="Placebo")
    data = Simulator(plan.protocol).trial(200, np.random.default_rng(0))
    data["arm"] = data["arm"].map({0: "Placebo", 1: "Drug"})
    roles = {"treatment": "arm", "mediator": "mediator", "outcome": "outcome", "plan": plan, "seed": 1, "threads": 1}
    assert "Comparison" not in dpmed.analyze(data, **roles, control="Placebo").departures().index
    assert dpmed.analyze(data, **roles, control="Drug").departures().loc["Comparison", "verdict"] == "Departs"
    data.loc[data.index[data["arm"] == "Drug"][::2], "arm"] = "More"
    pooled = dpmed.analyze(data, **roles, control="Placebo", pool={"Any": ["Drug", "More"]}).departures()
    assert list(pooled.loc["Pooled arms"]) == ["None", "“Any” is “Drug” and “More”", "Departs"]


def test_a_project_that_cannot_be_read_is_refused_before_the_simulation(tmp_path, monkeypatch):
    (path := tmp_path / "plan.dpmed").write_text("Notes")
    monkeypatch.delattr("dpmed.cli.plan_session.Study")
    assert cli.run(["power", "--effect-on-mediator", "0.5", "--effect-on-outcome", "0.3", "--save", str(path)]) == 2
    assert path.read_text() == "Notes"
