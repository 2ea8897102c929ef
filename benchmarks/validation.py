"""Coverage and accuracy of both models on simulated trials. Rewrites the tables of docs/validation.md.

    python -m benchmarks.validation --workers 2

`--methods dp` reruns one method and keeps the stored results of the others; `--methods` alone reruns nothing.
"""

import re
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scenarios import COMPARED, FURTHER, SCENARIOS
from benchmarks.validation_study import METHODS, SIZES, Cell, applies, score

REPLICATES = 400
LOWEST_COVERAGE = 0.92 - 2 * np.sqrt(0.92 * 0.08 / REPLICATES)
RESULTS = Path(__file__).parent / "results" / "validation.csv"
PEERS = RESULTS.with_name("peer_accuracy.csv")
PAGE = Path(__file__).parents[1] / "docs" / "validation.md"


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def summary_table(results: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for method in METHODS:
        for label, names in (("compared", COMPARED), ("further", FURTHER)):
            if len(cells := results[(results.method == method) & results.scenario.isin(names)]):
                worst = cells.loc[cells.coverage.idxmin()]
                rows.append(
                    {
                        "Model": f"`{method}`",
                        "Scenarios": f"{cells.scenario.nunique()} {label}",
                        "Mean NIE coverage": percent(cells.coverage.mean()),
                        "Lowest": f"{percent(worst.coverage)} (`{worst.scenario}`, {worst.n})",
                        f"Below {percent(LOWEST_COVERAGE)}": (cells.coverage < LOWEST_COVERAGE).sum(),
                        "Withheld": cells.withheld.sum(),
                        "Mean NDE coverage": percent(cells.nde_coverage.mean()),
                    }
                )
    return pd.DataFrame(rows)


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    peers = pd.read_csv(PEERS).pivot_table(index=["scenario", "n"], columns="peer", values="rmse")
    ours = results[results.method == "regression"].set_index(["scenario", "n"]).peer_replicates_rmse[peers.index]
    table = pd.DataFrame({"`regression`": ours, "R mediation": peers.mediation, "BART": peers.dbarts})
    ratios = np.exp(np.log(table.rdiv(ours, axis=0)).mean())
    last = pd.DataFrame([{"scenario": "**`regression` ÷ this, geometric mean**", **ratios.map("**{:.3f}**".format)}])
    table = table.map("{:.4f}".format).reset_index().astype(str)
    return pd.concat([table.assign(scenario="`" + table.scenario + "`"), last]).rename(columns={"scenario": "Scenario"})


def method_table(results: pd.DataFrame, method: str) -> pd.DataFrame:
    """A row for each scenario, in which each entry has both sizes."""
    cells = results[results.method == method].sort_values("n").groupby("scenario")
    three = "{:.3f}".format
    columns = {
        "Bias": ("bias", "{:+.3f}".format),
        "RMSE": ("rmse", three),
        "Width": ("width", three),
        "NIE coverage": ("coverage", percent),
        "NDE coverage": ("nde_coverage", percent),
    }
    return pd.DataFrame(
        {"Scenario": f"`{name}`", "True NIE": three(cells.get_group(name).true_nie.iloc[0])}
        | {title: " / ".join(map(show, cells.get_group(name)[field])) for title, (field, show) in columns.items()}
        for name in SCENARIOS
        if name in cells.groups
    )


def write_tables(results: pd.DataFrame) -> None:
    tables = {"summary": summary_table(results), "accuracy": accuracy_table(results)}
    tables |= {method: method_table(results, method) for method in METHODS}
    page = PAGE.read_text(encoding="utf-8")
    for name, table in tables.items():
        page = re.sub(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", f"{markdown(table)}\n", page, count=1)
    PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    for method in options.methods:
        cells = [Cell(method, name, n) for name in SCENARIOS if applies(method, name) for n in SIZES]
        with ProcessPoolExecutor(options.workers) as pool:
            scores = pd.DataFrame(pool.map(partial(score, replicates=range(REPLICATES)), cells))
        others = [pd.read_csv(RESULTS).query("method != @method")] if RESULTS.exists() else []
        pd.concat([*others, scores]).sort_values("method", kind="stable").round(5).to_csv(RESULTS, index=False)
    write_tables(pd.read_csv(RESULTS))


if __name__ == "__main__":
    main()
