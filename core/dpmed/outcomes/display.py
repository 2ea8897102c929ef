"""The unit in which people read an estimate."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log10
from typing import Any

from dpmed.numbers import fixed, span, telling_decimals, with_interval


@dataclass(frozen=True)
class Display:
    """Its methods take values as the API gives them."""

    name: str  # such as "Risk difference"
    unit: str = ""  # such as "percentage points"
    factor: float = 1.0  # what a value is multiplied by
    plain_decimals: int = 2  # before the factor
    reference: float = 0.0  # no effect

    @property
    def decimals(self) -> int:
        return max(self.plain_decimals - round(log10(self.factor)), 0)

    @property
    def title(self) -> str:
        """For a column or an axis."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def null(self) -> str:
        """No effect, in a sentence."""
        return "1" if self.reference else "zero"

    def number(self, value: float) -> str:
        return fixed(self.factor * value, self.decimals)

    def text(self, row: Mapping[str, Any]) -> str:
        """Such as "10.9 (4.9 to 17.0)"."""
        estimate, lower, upper = (self.factor * row[name] for name in ("estimate", "lower", "upper"))
        return with_interval(estimate, lower, upper, self.decimals, self.reference)

    def phrase(self, row: Mapping[str, Any], interval: str = "") -> str:
        """With its unit, such as "10.9 percentage points (95% CrI 4.9 to 17.0)"."""
        estimate, lower, upper = (self.factor * row[name] for name in ("estimate", "lower", "upper"))
        decimals = telling_decimals((lower, upper), self.decimals, self.reference)
        unit = f" {self.unit}" if self.unit not in ("", "%") else self.unit
        return f"{fixed(estimate, decimals)}{unit} ({f'{interval} '.lstrip()}{span(lower, upper, decimals)})"
