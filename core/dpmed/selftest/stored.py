"""What the self-test is checked against. packaging/remake_selftest.py makes it."""

from importlib.resources import files
from pathlib import Path

STORED = Path(str(files("dpmed_resources") / "selftest"))
SAMPLE_PEOPLE = 12


class Mismatch(Exception):
    """A check ran, and its answer was wrong."""
