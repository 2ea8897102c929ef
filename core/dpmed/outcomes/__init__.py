"""The kinds of outcome. Each `Family` is one file, and whatever differs between them is asked of it."""

from dpmed.outcomes.binary import Binary
from dpmed.outcomes.count import Count
from dpmed.outcomes.family import Family
from dpmed.outcomes.numeric import Numeric
from dpmed.outcomes.ordinal import Ordinal
from dpmed.outcomes.time_to_event import TimeToEvent

# Unless the type is stated, an outcome is of the first that is plain in its column.
FAMILIES: dict[str, Family] = {
    family.name: family for family in (Ordinal(), Numeric(), Binary(), Count(), TimeToEvent())
}
