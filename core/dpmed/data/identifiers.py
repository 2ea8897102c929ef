"""What the names of columns suggest: a person, a place, a visit, an arm, a time or its censoring flag."""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from dpmed.data.table import Table
from dpmed.wording import counted

FEWEST_IDS = 4
_PUNCTUATION = re.compile(r"[\W_]")

# Each in order of preference, and matched against the name in lower case without its punctuation.
_NUMBERED = "(id|no|nr|num|number|code)"
_PERSON = (
    "usubjid",
    f"(subject|subj|patient|pat|pt|participant|person){_NUMBERED}|pid",
    "(record|case)(id|no|nr|number)",
    "id",
    "subject|subj|patient|participant|person",
)
_VISIT = ("avisit", r"visit(name|id)?|redcapeventname", r"a?visit(n|no|num|number)|timepoint|week|month|day|time|wave")
_ARM = (
    "trt01p",
    r"trt\d*p|arm",
    "(study|trial|treatment|trt|randomi[sz]ed|assigned)?(arms?|treatments?|treat|trt|allocation|assignment)",
    "(study|trial|treatment|trt|randomi[sz]ed|assigned)groups?|intervention|randomi[sz]ation",
    "groups?|regimen|therapy",
    r"(study|trial)?(trt|treat|arm|alloc).*",
    r"(study|trial)?(group|rand|interv|regimen)\w*",
    r"(study|trial)?(drug|therapy).*",
)
_PERHAPS_PERSON = (*_PERSON, rf"(study|rand|screen|response|child|pupil|student|sub|ppt|mi){_NUMBERED}|mrn|ppt|sub|who")
_IMPUTATION = (r"imp(utation|ute|ut)?(no|nr|num|number|id)?|mim|mj",)

# Each matched against the words of a name.
_PLACE = (
    "(study|trial|rand|gp|pooled|sub)?(site|cent(re|er|ro)|zentrum|clinic|hospital|practice|location|inv|investigator"
    "|country|region|district|county|city|town|village|community|cluster|strat(um|a)|cohort|family|fam|household|school"
    rf"|class(room)?|ward|facility|therapist|physician|surgeon|provider|teacher)({_NUMBERED}|name|n|cd|gr)?"
)
_AMOUNT = (
    "size|days?|nights?|weeks?|months?|years?|yrs|hours?|visits?|count|score|stay|age|income|members|admissions?"
    "|distance|beds|volume|sessions|history|nyha|asa|killip|social"
)
_UNITS_OF_TIME = ("hour", "day", "week", "month", "year")
_SUPPLY = "(kit|lot|batch|pack|bottle|vial|box|dose|dosage|regimen|formulation|drug|blind(ing)?)(id|no|num|code)?|mg"


def _named(columns: Iterable[str], patterns: tuple[str, ...]) -> str | None:
    bare = {column: _PUNCTUATION.sub("", column.casefold()) for column in columns}
    return next((name for each in map(re.compile, patterns) for name in bare if each.fullmatch(bare[name])), None)


@lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case and without numbers: daysToEvent_2 has days, to and event."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def has_word(name: str, pattern: str) -> bool:
    return any(map(re.compile(pattern).fullmatch, words_of(name)))


def id_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _PERSON)


def visit_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _VISIT)


def parameter_column(columns: Iterable[str]) -> str | None:
    return _named(columns, ("paramcd", "param"))


def arm_column(columns: Iterable[str]) -> str | None:
    return _named(columns, _ARM)


def looks_like_id(column: str) -> bool:
    return id_column([column]) is not None


def looks_like_arm(column: str) -> bool:
    return arm_column([column]) is not None


def looks_like_person(column: str) -> bool:
    """Looser than `looks_like_id`, so it is for wording what the data have already shown."""
    return _named([column], _PERHAPS_PERSON) is not None


def looks_like_place(column: str) -> bool:
    return has_word(column, _PLACE) and not has_word(column, _AMOUNT)


def looks_like_code(column: str) -> bool:
    return looks_like_place(column) or has_word(column, r"(p|pat|pt|rand|study)?id|u?subj\w*")


def looks_like_supply(column: str) -> bool:
    """A dose or a kit, which keeps to one arm by design."""
    return has_word(column, _SUPPLY)


def looks_like_therapy_group(column: str) -> bool:
    is_group = has_word(column, rf"(therapy)?(group|grp|counsell?or|coach|instructor|facilitator|trainer){_NUMBERED}?")
    is_grouped_amount = has_word(column, f"{_AMOUNT}|adher.*|attend.*|compli.*|respon.*") or looks_like_supply(column)
    return looks_like_place(column) or (is_group and not is_grouped_amount)


def looks_like_count(column: str) -> bool:
    counted_ones = "(n|no|num|number)?(of)?(people|persons|patients|subjects|participants|cases|obs)"
    return _named([column], (f"n|(cell)?(counts?|freq(uency)?)|number|total|fw(eigh)?t|{counted_ones}",)) is not None


def looks_like_weight(column: str) -> bool:
    """Of any kind, the body's too."""
    return has_word(column, r"\w*(weights?|wg?t)") or looks_like_sampling_weight(column)


def looks_like_sampling_weight(column: str) -> bool:
    kinds = "samp(le|ling)?|survey|svy|design|prob(ability)?|poststrat|raked|ip"
    return _named([column], (f"({kinds})(weights?|wg?t)|pweight|ips?w",)) is not None


def looks_like_imputation(column: str) -> bool:
    return _named([column], _IMPUTATION) is not None


def looks_like_censoring(*names: str) -> bool:
    return any(has_word(name, r"\w{0,4}(cnsr|censor(ed|ing)?)|(os|pfs|dfs|efs)?cens|zensiert") for name in names)


def unit_of_time(*names: str) -> str:
    """The one unit that they name, as in "(days)" or "os_days" but not "death by 30 days", or else ""."""
    texts = [re.sub(r"\d[\s_-]*[^\W\d_]+", " ", name) for name in names]
    words = {word.removesuffix("s") for text in texts for word in words_of(text)}
    return found.pop() if len(found := words & set(_UNITS_OF_TIME)) == 1 else ""


def could_identify(cells: pd.Series) -> bool:
    """With only a few values, a column says whether someone is a patient, say, and not which."""
    return cells.nunique() >= FEWEST_IDS


def _restarts_in(ids: pd.Series, places: pd.Series) -> bool:
    """Whether the IDs are unique within each place, and begin again from the lowest in most."""
    codes = pd.Series(pd.factorize(ids, sort=True)[0], index=ids.index)
    if places.nunique() > len(ids) / 2 or pd.DataFrame({"id": codes, "place": places}).duplicated().any():
        return False
    return bool((codes.groupby(places.to_numpy()).min() < FEWEST_IDS).mean() >= 0.8)


def repeated_id(table: Table) -> tuple[str | None, list[str]]:
    """The column named like an ID if its values repeat, and any columns of places in which it may begin again."""
    frame, column = table.frame, id_column(table.frame.columns)
    if column is None or (ids := frame[column].dropna()).is_unique:
        return None, []
    if column.casefold() == "usubjid":
        return column, []
    if not could_identify(ids):
        return None, []
    named = frame[frame[column].notna()].reset_index(drop=True)
    places = [each for each in frame if looks_like_place(each) or _named([each], (f"study({_NUMBERED}|name)?",))]
    if not named.duplicated([*places, column]).any():
        return column, places
    others = (each for each in frame if each != column and not (visit_column([each]) or has_word(each, "period|phase")))
    if len(ids) - ids.nunique() < FEWEST_IDS:
        return column, []
    return column, next(([each] for each in others if _restarts_in(named[column], named[each])), [])


def rows_and_people(table: Table, column: str) -> str:
    ids = table.frame[column].dropna()
    return (
        f"{table.name} has {counted(len(ids), 'row')} for {counted(ids.nunique(), 'value')} of “{column}”, "
        "and an analysis needs one row per person."
    )


def repeated_people(table: Table) -> str | None:
    """A sentence if anyone is plainly in the table twice, whatever the roles turn out to be."""
    column, places = repeated_id(table)
    return rows_and_people(table, column) if column and not places else None
