"""The manual's examples run, its links lead somewhere, and it names what exists."""

import inspect
import json
import re
import runpy
import shlex
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import dpmed
from dpmed import cli
from dpmed.example import EXAMPLE_SPEC, example_path, example_table
from dpmed.report import choices

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page for page in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md")))
}
WORKED = "examples.md"  # whose scripts share their first lines, and are run one by one
# Two runs differ by √2 Monte Carlo errors, and a 95% limit's error is 2.7 times the mean's.
MOST_ERRORS = 5 * 2**0.5 * np.array([1, 2.7, 2.7])
COMMANDS = ("analyze", "example", "power", "rerun", "self-test", "table")
# Python in a block, and a command or a call that stands alone on its line or between backticks.
EXAMPLE = re.compile(
    r"```python\n(?P<script>(?s:.*?))```"
    rf"|(?:^ *|`)(?P<command>dpmed (?:--|(?:{'|'.join(COMMANDS)})\b)[^`\n]*)"
    r"|`(?P<call>dpmed\.\w+\([^`]*\))`",
    re.MULTILINE,
)
# What "..." stands for in a call on each file.
ROLES = {
    "trial.xlsx": EXAMPLE_SPEC.model_dump(exclude_defaults=True),
    "adsl.xpt": {"treatment": "TRT01P", "control": "Placebo", "mediator": "adas", "outcome": "not_worse"},
}


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def section(name, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#+ |\Z)", text_of(name), re.MULTILINE | re.DOTALL)[1]


def rows_of(text):
    """Of the one table in it, by its headings."""
    headings, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


def number(text):
    """The first in it."""
    return float(re.search(r"-?[\d.]+", text.replace("−", "-").replace(",", ""))[0])


def in_backticks(text):
    return set(re.findall(r"`([\w-]+)(?:\(\))?`", text))


def write_the_files_that_examples_name():
    """Invented people, laid out like CDISC's pilot study. The recipe is the manual's own."""
    pd.read_csv(example_path()).to_excel("trial.xlsx", sheet_name="Data", index=False, engine="xlsxwriter")
    rng, ids = np.random.default_rng(0), [f"P{number}" for number in range(60)]
    people = pd.DataFrame({"USUBJID": ids, "TRT01P": ["Placebo", "Drug"] * 30, "ITTFL": "Y"})
    pyreadstat.write_xport(people, "adsl.xpt")
    pyreadstat.write_xport(people[["USUBJID"]].assign(AVISIT="Week 24", AVAL=rng.integers(2, 8, 60)), "adcibc.xpt")
    types = {"USUBJID": "string", "PARAMCD": "string", "AVISIT": "string", "CHG": "integer"}
    about = {"datasetJSONVersion": "1.1.0", "name": "ADADAS", "records": len(ids)}
    about["columns"] = [{"itemOID": name, "name": name, "label": name, "dataType": types[name]} for name in types]
    lines = [about, *([person, "ACTOT", "Week 8", int(rng.integers(-3, 4))] for person in ids)]
    Path("adadas.dsjc").write_bytes(zlib.compress("\n".join(map(json.dumps, lines)).encode()))
    counts = {"arm": [0] * 4 + [1] * 4, "adhered": [0, 0, 1, 1] * 2, "cured": [0, 1] * 4}
    pd.DataFrame(counts | {"n": [40, 20, 18, 22, 17, 13, 21, 49]}).to_csv("table.csv", index=False)
    recipe = re.search(r"```json\n(.*?)```", text_of("data.md"), re.DOTALL)[1]
    Path("recipe.json").write_text(recipe, encoding="utf-8")
    return json.loads(recipe)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if EXAMPLE.search(text_of(name)) and name != WORKED])
def test_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    recipe = write_the_files_that_examples_name()
    for example in EXAMPLE.finditer(text_of(name)):
        if example["script"]:
            exec(example["script"], {})
        elif call := example["call"]:
            roles = next((roles for file, roles in ROLES.items() if file in call), {})
            exec(call.replace("...", "**roles"), {"dpmed": dpmed, "recipe": recipe, "roles": roles})
        else:
            words = shlex.split(example["command"])[1:]
            # A command's bare name is a mention. The self-test has tests of its own.
            mention = len(words) == 1 and words != ["example"]
            assert cli.run([*words, "--help"] if mention else words) == 0, (words, capsys.readouterr().err)


def test_every_block_of_the_manual_is_found_as_an_example():
    for name in PAGES:
        found = "\n".join(example[0] for example in EXAMPLE.finditer(text_of(name)))
        for block in re.findall(r"```\w*\n(.*?)```", text_of(name), re.DOTALL):
            assert [
                line for line in re.findall(r"^(?:dpmed |import |result).*", block, re.M) if line not in found
            ] == []


@pytest.mark.slow
@pytest.mark.parametrize("title", re.findall(r"^## (.*)", text_of(WORKED), re.MULTILINE))
def test_a_worked_example_gives_the_answer_that_it_quotes(title):
    text, names = section(WORKED, title), {}
    for part in (section(WORKED, "Worked examples"), text):
        exec(EXAMPLE.search(part)["script"], names)
    answer = names["answer"]
    answer.index = [", ".join(map(str, key)) if isinstance(key, tuple) else key for key in answer.index]
    assert rows_of(text)
    for row in rows_of(text):
        found, quoted = answer.loc[row["Row"].strip("`")], [row["Estimate"], *row["95% interval"].split(" to ")]
        rounding = 0.5 * 10 ** -len(row["Estimate"].partition(".")[2])
        apart = abs(found[["estimate", "lower", "upper"]].to_numpy(float) - list(map(number, quoted)))
        assert found["flag"] is None
        assert (apart <= MOST_ERRORS * found["mcse"] + rounding).all(), (row, found)


def test_the_worked_example_has_the_tipping_points_that_it_quotes():
    result = dpmed.analyze(example_table(), **dict(EXAMPLE_SPEC) | {"seed": 1, "draws": 2000})
    rows = re.findall(r"^\| (\d+) \| ([\d.]+) \| ([\d.]+) \|$", text_of("sensitivity.md"), re.MULTILINE)
    found = [result.tipping_points(epsilon=epsilon, rho=rho).loc["nie", "above"] for epsilon, rho, _ in rows]
    assert len(rows) == 3
    assert found == pytest.approx([float(chi) for *_, chi in rows], abs=0.05)  # they are quoted to the nearest 0.05


def flag_of(setting):
    return f"--{setting.replace('_', '-')}"


def flags_of(commands):
    defaults = cli.app.default_parameter
    arguments = (
        each for name in commands for each in cli.app[name].assemble_argument_collection(default_parameter=defaults)
    )
    return {name for argument in arguments for name in argument.names if name.startswith("--")}


def flags_named_in(page):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text_of(page)))


def test_the_planning_page_names_every_term_and_flag_and_no_other():
    terms = in_backticks(section("planning.md", "Terms"))
    assert terms == set(dpmed.Protocol.model_fields) - {"pilot", "scenarios"}
    assert flags_named_in("planning.md") | set(map(flag_of, terms)) == flags_of(["power"]) | {"--plan"}


def test_the_interfaces_page_names_every_command_and_flag_and_no_other():
    assert {name for name in cli.app if not name.startswith("-")} == set(COMMANDS)
    assert set(re.findall(r"`dpmed ([\w-]+)`", text_of("interfaces.md"))) == set(COMMANDS)
    flags, named = flags_of(set(COMMANDS) - {"power"}) | {"--help"}, flags_named_in("interfaces.md")
    assert named | {flag_of(name) for name in dpmed.Spec.model_fields if name != "version"} == flags


def test_the_api_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["reference"]()
    assert text_of("api.md") == made, "Run python docs/make_api.py"


def test_the_api_reference_has_every_public_name_setting_and_table():
    headings = set(re.findall(r"^#+ (.*)", text_of("api.md"), re.MULTILINE))
    assert {f"dpmed.{name}" for name in dpmed.__all__ if name != "__version__"} <= headings
    methods = inspect.getmembers(dpmed.Result, inspect.isfunction)
    tables = {name for name, method in methods if inspect.signature(method).return_annotation is pd.DataFrame}
    assert {f"Result.{name}" for name in tables if name[0] != "_"} <= headings
    described = re.findall(r"^- (.*?): ", section("api.md", "dpmed.analyze"), re.MULTILINE)
    assert in_backticks(" ".join(described)) >= set(dpmed.Spec.model_fields)


@pytest.mark.parametrize("kind", ["Sections", "Tables", "Figures"])
def test_the_reports_page_names_every_part(kind):
    row = re.search(rf"^\| {kind} \|.*", text_of("reports.md"), re.MULTILINE)[0]
    assert in_backticks(row) == set(getattr(choices, kind.upper()))


def column(page, table, heading):
    """The numbers in a table that a benchmark wrote."""
    text = re.search(rf"<!-- {table} -->\n(.*?)<!-- end -->", text_of(page), re.DOTALL)[1]
    return [number(row[heading]) for row in rows_of(text) if row[heading]]


def test_each_headline_figure_is_that_of_its_page():
    def span(numbers, unit=""):
        """To the nearest whole numbers, with halves going outwards."""
        return f"{np.ceil(min(numbers) - 0.5):.0f}{unit} to {np.floor(max(numbers) + 0.5):.0f}{unit}"

    ratios = column("validation.md", "ratios", "RMSE ratio")
    *shaping, published = column("validation.md", "summary", "Coverage, shaping designs")
    claims = [
        f"cover {span(shaping + column('validation.md', 'summary', 'Coverage, blind designs'), '%')} on average",
        f"and {published:.0f}% with the article's `published` preset",
        f"{ratios[0]:.2f} of usual practice's and {ratios[1]:.2f} of BART's",
        f"{ratios[2]:.2f} and {ratios[3]:.2f} of theirs",
        f"about {round(column('performance.md', 'jags', 'Times JAGS')[0], -3):,.0f} times JAGS's",
        f"{span(column('performance.md', 'mediation', 'Times as fast'))} times as fast as R mediation's",
        f"{span(column('performance.md', 'designs', 'Times as fast'))} times as fast as R's",
        f"{min(column('performance.md', 'lavaan', 'Times as fast')):.0f} times as fast as lavaan's",
    ]
    unchecked = " ".join(section("README.md", "How well it does").split())
    for claim in claims:
        assert claim in unchecked
        unchecked = unchecked.replace(claim, "", 1)
    assert not re.search(r"\d", unchecked.replace("95% intervals", "")), unchecked


def test_the_citation_is_of_this_version():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r'^version: "(.*)"$', citation, re.MULTILINE) == [dpmed.__version__]


def test_the_files_that_contributors_are_sent_to_exist():
    named = re.findall(r"`([\w/.]+(?:\.py|\.md|/))`", text_of("CONTRIBUTING.md"))
    assert named
    assert [name for name in named if not any((top / name).exists() for top in (ROOT, ROOT / "core/dpmed"))] == []


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    prose = re.sub(r"```.*?```|`[^`\n]*`|^    [^\n]*", "", text_of(name), flags=re.DOTALL | re.MULTILINE)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
