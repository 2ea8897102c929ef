"""An invented ADaM study of eight people, with the records that real ones have."""

import pandas as pd

WEIGHTS = {  # at baseline, week 8 and week 24
    "001": (82.0, 80.0, 77.9),  # exactly 5% lost
    "01": (90.0, 91.0, 92.0),
    "003": (70.3, 70.1, 66.8),  # just under 5%
    "004": (80.3, 80.1, None),  # week 8 is carried forward
    "005": (100.0, None, 90.0),
    "006": (60.0, 55.0, 50.0),
    "008": (75.0, 75.0, 75.0),  # not in the population; 007 has no records
}
VISITS = {"Baseline": 0, "Week 8": 8, "Week 24": 24}
MEDIATOR = {
    "name": "m",
    "role": "mediator",
    "file": "advs.csv",
    "parameter": "WEIGHT",
    "visits": "Week 8",
    "change": "change",
}
SERIES = MEDIATOR | {"name": "kg", "visits": ["Week 12", "Week 4", "Week 8"], "combine": "each"}
RESPONDER = {"direction": "at_most", "threshold": -5}
OUTCOME = MEDIATOR | {
    "name": "y",
    "role": "outcome",
    "visits": "Week 24",
    "change": "percent_change",
    "responder": RESPONDER,
}
RECIPE = {"population": [{"column": "ITTFL", "values": "Y"}], "measures": [MEDIATOR, OUTCOME]}
EXPECTED = pd.DataFrame({"m": [-2, 1, -0.2, -0.2, None, -5, None], "y": [1, 0, 0, None, 1, 1, None]}, dtype=float)
SURVIVAL = {"name": "os", "role": "outcome", "file": "adtte.csv", "parameter": "OS", "time_to_event": {}}
START, DAYS = pd.Timestamp("2020-01-01"), [200, 365, 90, 120, 30, 365, 1, 300]


def adsl():
    ids = ["001", "01", "003", "004", "005", "006", "007", "008"]
    return pd.DataFrame(
        {"USUBJID": ids, "TRT01P": ["Placebo", "Drug"] * 4, "ITTFL": [*"YYYYYYYN"], "AGE": range(50, 58)}
    )


def advs():
    rows = [
        (person, parameter, visit, number, value, values[0], "Y" if number else None, None if number else "Y", None)
        for person, weights in WEIGHTS.items()
        for parameter, values in (("WEIGHT", weights), ("PULSE", (60, 61, 62)))
        for (visit, number), value in zip(VISITS.items(), values, strict=True)
        if value is not None
    ]
    rows.append(("004", "WEIGHT", "Week 24", 24, 80.1, 80.3, "Y", None, "LOCF"))
    rows.append(("01", "WEIGHT", "Week 8", 8, 99.0, 90.0, None, None, None))  # a second visit in the same window
    names = ["USUBJID", "PARAMCD", "AVISIT", "AVISITN", "AVAL", "BASE", "ANL01FL", "ABLFL", "DTYPE"]
    return pd.DataFrame(rows, columns=names)


def many_visits():
    """With weeks 4, 12 and 16 too, and every baseline flagged for analysis."""
    records = advs().assign(ANL01FL=lambda each: each.ANL01FL.fillna(each.ABLFL))
    week_8 = records.query("AVISITN == 8")
    more = [week_8.assign(AVISIT=f"Week {week}", AVISITN=week, AVAL=week_8.AVAL - week / 4) for week in (12, 16, 4)]
    return pd.concat([records, *more], ignore_index=True)


def adtte():
    reasons = ["Death", "Alive", "Transplant", "Death", "Accident", "Alive", "Death", "Alive"]
    survival = adsl()[["USUBJID"]].assign(PARAMCD="OS", PARAM="Overall survival", AVAL=DAYS, EVNTDESC=reasons)
    survival = survival.assign(CNSR=[0, 1, 2, 0, 0, 1, 0, 1])
    both = pd.concat([survival, survival.assign(PARAMCD="PFS", PARAM="Progression", AVAL=1, CNSR=0)], ignore_index=True)
    return both.assign(STARTDT=START, ADT=START + pd.to_timedelta(both.AVAL - 1, unit="D"))


def save_study(folder, subjects=None, records=None):
    (adsl() if subjects is None else subjects).to_csv(folder / "adsl.csv", index=False)
    (advs() if records is None else records).to_csv(folder / "advs.csv", index=False)
    return folder / "adsl.csv"
