"""Every feature with every other, through fit, save, open and report.

DPMED_FUZZ_ROUNDS adds that many random rounds, from DPMED_FUZZ_SEED on.
"""

import os
import re
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed.analysis import refits, run
from dpmed.analysis.controlled import controlled
from dpmed.report.contents import build_document
from dpmed.spec import Sensitivity
from tests.combinations import features
from tests.combinations.features import TOGETHER, pairs_in, refusing_fields
from tests.combinations.invented import invented
from tests.report.readers import squeezed, text_of

pytestmark = pytest.mark.slow

COVERING, REFUSED = features.covering_rounds(), features.refused_rounds()
FIRST = len(COVERING) + int(os.environ.get("DPMED_FUZZ_SEED", 0))
RANDOM = range(FIRST, FIRST + int(os.environ.get("DPMED_FUZZ_ROUNDS", 0)))
ROUNDS = dict(enumerate(COVERING)) | {seed: features.random_round(seed) for seed in RANDOM}
SAMPLING = {"chains": 2, "warmup": 30, "draws": 30, "threads": 1}
# The rounds, of each 64, that also write a file.
FILES = {3: ("docx", "brief"), 17: ("html", "brief"), 31: ("pdf", "brief"), 45: ("xlsx", "full")}
LEAKS = re.compile(r"(?i:\b(?:nan|inf)\b)|\bNone\b(?! is needed)|<NA>|\bnp\.|∞")
NUMBER = r"(−?[\d,]*\d(?:\.\d+)?)"
ESTIMATE = re.compile(rf"{NUMBER}[^(]*\((?:95% credible interval )?{NUMBER} to {NUMBER}\)")
ROW_LABELS = {"total": "Total effect", "nde": "Direct effect (NDE)", "nie": "Indirect effect (NIE)"}


def name_of(seed):
    chosen = ROUNDS[seed]
    return f"{seed}-{chosen['outcome']}-{chosen['mediator']}"


def is_chance(chosen):
    return bool(features.completed(chosen | {"scale": "risk_ratio"}))


def assert_refused_before_sampling(chosen, seed, monkeypatch):
    frame, settings = invented(chosen, seed)
    monkeypatch.setattr(run, "Chains", lambda *_: pytest.fail(f"Sampling began for {chosen}"))
    with pytest.raises(dpmed.InputError) as refused:
        dpmed.analyze(frame, **settings)
    assert refused.value.field in refusing_fields(chosen), (chosen, refused.value)


def assert_parts_add_up(fit, chosen, monkeypatch):
    """In every draw. What is withheld is NaN, and nothing else is."""
    combine = np.sum if chosen["scale"] in ("difference", "standardised") else np.prod
    draws = fit.draws().drop(columns="proportion_mediated")
    splits = [("total", ["nde", "nie"]), ("total", ["nde_total", "nie_pure"])]
    assert ("nie_spillover" in draws) == (chosen["cluster"] == "randomised")
    if "nie_spillover" in draws:
        splits.append(("nie", ["nie_individual", "nie_spillover"]))
    if chosen["mediator"] in TOGETHER:
        splits.append(("nie", [*fit.spec.mediator, *["dependence"] * (chosen["mediator"] == "parallel")]))
    assert np.isfinite(draws.total).all()
    assert fit.overlap.withheld or np.isfinite(draws).all(axis=None)
    for whole, parts in splits:
        if draws[parts].notna().all(axis=None):
            assert combine(draws[parts].to_numpy(), axis=1) == pytest.approx(draws[whole], rel=1e-5, abs=1e-5), parts

    # The four-way split is shown only in summary, so its draws are caught on their way there.
    caught = {}
    with monkeypatch.context() as patch:
        patch.setattr(
            "dpmed.analysis.fit.summarise", lambda draws, *_, **__: caught.update(draws) or pd.DataFrame({"flag": []})
        )
        controlled(fit)
    assert len(caught) == 4
    assert combine(list(caught.values()), axis=0) == pytest.approx(draws.total, rel=1e-5, abs=1e-5)


def tables_for(chosen):
    return [
        *("draws", "effects", "links", "means", "controlled"),
        *["paths"] * (chosen["mediator"] in TOGETHER),
        *["moderation"] * chosen["moderator"],
        *["subgroup_differences"] * chosen["subgroup"],
    ]


def strings_in(part):
    """Of a document, down to the ticks of its figures."""
    if isinstance(part, str):
        yield part
    elif is_dataclass(part):
        for field in fields(part):
            yield from strings_in(getattr(part, field.name))
    elif isinstance(part, tuple):
        for each in part:
            yield from strings_in(each)


def assert_shows(text, row, factor):
    """The first estimate and interval in the text are the row's, as far as their digits go."""
    for shown, name in zip(ESTIMATE.search(text).groups(), ("estimate", "lower", "upper"), strict=True):
        half_a_digit = 0.5001 * 10.0 ** -len(shown.partition(".")[2])
        assert float(shown.replace("−", "-").replace(",", "")) == pytest.approx(factor * row[name], abs=half_a_digit), (
            text
        )


def assert_headline_has_the_effects(document, result, chosen):
    factor = 100 if is_chance(chosen) and chosen["scale"] == "difference" else 1
    answers = [text for text in strings_in(document.sections[0]) if text.startswith("Compared with ")]
    table = next(each for each in document.tables if each.name in ("headline", "effects"))
    rows = {name: [row for row in table.texts if row[0].strip() == label] for name, label in ROW_LABELS.items()}
    effects = result.effects()
    for name, opening in {"total": " was ", "nie": ", was ", "nde": "by other routes, "}.items():
        own = effects[effects.index.get_level_values("effect") == name]
        for (_, row), answer, cells in zip(own.iterrows(), answers, rows[name], strict=True):
            if row["flag"] == "withheld":
                assert ("is withheld" in answer, cells[1]) == (True, "withheld")
            else:
                assert_shows(answer.partition(opening)[2], row, factor)
                assert_shows(f"{cells[1]} ({cells[2]})", row, factor)


@pytest.mark.parametrize("seed", ROUNDS, ids=name_of)
def test_a_round_is_refused_or_adds_up_reopens_and_is_reported(seed, tmp_path, monkeypatch):
    chosen = ROUNDS[seed]
    print(chosen)
    if refusing_fields(chosen):
        assert_refused_before_sampling(chosen, seed, monkeypatch)
        return
    frame, settings = invented(chosen, seed)
    result = dpmed.analyze(frame, **settings, **SAMPLING)
    for fit in result.fits:
        assert_parts_add_up(fit, chosen, monkeypatch)

    result.save(tmp_path / "trial.dpmed")
    opened = dpmed.load(tmp_path / "trial.dpmed")
    assert opened.spec == result.spec
    assert opened.flow().equals(result.flow())
    # The saved settings must also say what the same ones say as keywords.
    plain = result.with_spec(result.spec.replace(**dict(Sensitivity())))
    keywords = {name: value for name, value in settings.items() if name in Sensitivity.model_fields}
    for name in tables_for(chosen):
        # These two set aside an analysis's own χ or δ, and refuse one that is asked for.
        untilted = {"chi": None, "delta": None} if name in ("controlled", "moderation") else {}
        expected = getattr(plain, name)(**keywords | untilted)
        pd.testing.assert_frame_equal(getattr(opened, name)(), expected, check_exact=True, obj=name)

    monkeypatch.setattr(refits, "GIVE_UP_AT", SAMPLING["draws"])
    for style in ("brief", "full"):
        document = build_document(opened, style=style)
        assert [text for text in strings_in(document) if LEAKS.search(text)] == []
        assert_headline_has_the_effects(document, result, chosen)
    if file := FILES.get(seed % 64):
        opened.export(path := tmp_path / f"report.{file[0]}", style=file[1])
        assert not LEAKS.search(written := text_of(path))
        assert squeezed(document.title) in squeezed(written)


def test_what_does_not_combine_is_refused_before_sampling(monkeypatch):
    for seed, chosen in enumerate(REFUSED):
        assert_refused_before_sampling(chosen, seed, monkeypatch)


def test_every_pair_is_analysed_or_else_can_only_be_refused():
    assert not any(map(refusing_fields, COVERING))
    analysed, refused = (set().union(*map(pairs_in, rounds)) for rounds in (COVERING, REFUSED))
    assert analysed == {pair for pair in features.PAIRS if features.completed(dict(pair))}
    assert analysed | refused == set(features.PAIRS)
