"""Finding the size for a target power, by spending replicates on each side of the best guess so far."""

from collections.abc import Iterator, Mapping
from math import exp, log, sqrt
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from dpmed.planning.enrolment import Enrolment
from dpmed.planning.findings import UNKNOWN, Z_95, Estimate, Size, Tally

FIRST_SIZE, FIRST_TRIALS = 100, 24
TRIALS_EACH_SIDE, SPREAD = 80, 1.2
NEARBY = 1.75  # the ratio of sizes within which the probit of power is taken to be a line in the root of the size
MOST_TRIALS = 8000  # for a precision of 5%, and more for a finer one
# The rise in the probit of power for a unit of log size: a z test's is 1.4 at 80%. This prior only steadies the start.
USUAL_SLOPE, SLOPE_SD, LEAST_SLOPE = 1.5, 0.7, 0.3
VAGUE_SD = 5.0
FEWEST_FOR_A_LINE = 5

Round = dict[int, int]  # further trials, by size


def nearby(tallies: Mapping[int, Tally], size: float) -> dict[int, Tally]:
    """At least the two nearest."""
    order = sorted(tallies, key=lambda each: (abs(log(each / size)), each))
    return {each: tallies[each] for at, each in enumerate(order) if at < 2 or abs(log(each / size)) < log(NEARBY)}


class Probit(NamedTuple):
    """Of power near one size: its value there with the standard error, and its slope in the log of the size."""

    value: float
    error: float
    slope: float

    @classmethod
    def near(cls, tallies: Mapping[int, Tally], effect: str, size: float) -> "Probit":
        """The posterior mode, by Fisher scoring with short steps."""
        used = nearby(tallies, size)
        design = np.array([[1, 2 * (sqrt(each / size) - 1)] for each in used])
        trials, found = np.array([(each.trials, each.detected(effect)) for each in used.values()]).T
        prior, precision = np.array([0, USUAL_SLOPE]), np.diag([VAGUE_SD**-2, SLOPE_SD**-2])
        fitted = prior
        for _ in range(100):
            probit = (design @ fitted).clip(-6, 6)
            power, density = ndtr(probit), np.exp(-(probit**2) / 2) / sqrt(2 * np.pi)
            weights = density / (power * (1 - power))
            information = (design.T * trials * density * weights) @ design + precision
            step = np.linalg.solve(
                information, (weights * (found - trials * power)) @ design + precision @ (prior - fitted)
            )
            fitted = fitted + step.clip(-0.5, 0.5)
            if abs(step).max() < 1e-8:
                break
        return cls(float(fitted[0]), sqrt(np.linalg.inv(information)[0, 0]), max(float(fitted[1]), LEAST_SLOPE))

    @property
    def power(self) -> Estimate:
        value, lower, upper = (float(ndtr(self.value + side * Z_95 * self.error)) for side in (0, -1, 1))
        return Estimate(value, (upper - lower) / (2 * Z_95), lower, upper)


def power_near(tallies: Mapping[int, Tally], effect: str, size: int) -> Estimate:
    """Where nearly all the trials went one way there is no line to fit, and their plain share is the better guide."""
    used = nearby(tallies, size).values()
    found, trials = sum(each.detected(effect) for each in used), sum(each.trials for each in used)
    if min(found, trials - found) < FEWEST_FOR_A_LINE:
        return Estimate.share(found, trials)
    return Probit.near(tallies, effect, size).power


def width_near(tallies: Mapping[int, Tally], effect: str, size: int) -> Estimate:
    """By a line through the logarithms of the mean widths at nearby sizes."""
    used = {each: tally for each, tally in nearby(tallies, size).items() if tally.of(effect).intervals > 1}
    if not used:
        return UNKNOWN
    counts = np.array([tally.of(effect).intervals for tally in used.values()])
    widths, errors, *_ = np.array([tally.width(effect) for tally in used.values()]).T
    apart = np.log(np.array(list(used)) / size)
    design = np.column_stack([np.ones(len(used)), apart])[:, : len(used)]
    shares = np.linalg.pinv(design * counts[:, np.newaxis] ** 0.5)[0] * counts**0.5
    width = exp(shares @ (np.log(widths) + apart / 2))
    return Estimate.normal(width, width * float(np.linalg.norm(shares * errors / widths)))


class Search:
    """Its generators yield rounds, whose trials the caller adds to `tallies` before going on."""

    def __init__(self, enrolment: Enrolment, effect: str, target: float, precision: float) -> None:
        self.enrolment, self.effect, self.target, self.precision = enrolment, effect, target, precision
        self.tallies: dict[int, Tally] = {}
        self.size: Size | None = None
        self.guess, self._reach = float(FIRST_SIZE), 1.0  # the reach is of its interval, in the log of the size

    @property
    def trials(self) -> int:
        return sum(each.trials for each in self.tallies.values())

    @property
    def trials_foreseen(self) -> int:
        if self.size and self.size.status != "searching":
            return self.trials
        usual = 4 * FIRST_TRIALS + (2 / self.precision) ** 2
        needed = self.trials * (self._reach / log(1 + self.precision)) ** 2 if self.trials > usual / 2 else usual
        return max(round(needed), self.trials + TRIALS_EACH_SIDE)

    def _update(self) -> float:
        """Move the guess to where the line meets the target, and give where that is if no size is out of bounds."""
        guess = before = self.guess
        for _ in range(4):
            line = Probit.near(self.tallies, self.effect, guess)
            free = guess * float(np.clip(1 + (ndtri(self.target) - line.value) / (2 * line.slope), 0.5, 2)) ** 2
            guess = float(
                np.clip(np.clip(free, before / 2, 2 * before), self.enrolment.smallest, self.enrolment.largest)
            )
        self.guess, self._reach = guess, Z_95 * line.error / line.slope
        return free

    def _record(self, centre: float, status: Literal["searching", "found", "imprecise", "smallest", "beyond"]) -> Size:
        people, lower, upper = (self.enrolment.at_least(centre * exp(side * self._reach)) for side in (0, -1, 1))
        self.size = Size(people=people, lower=lower, upper=upper, status=status)
        return self.size

    def bracket(self) -> Iterator[Round]:
        """Double or halve the size until its power crosses the target."""
        size, short = self.enrolment.nearest(FIRST_SIZE), None
        while size not in self.tallies:
            yield {size: FIRST_TRIALS}
            was, short = short, self.tallies[size].power(self.effect).value < self.target
            self.guess = size
            if was is not None and was != short:
                break
            size = self.enrolment.nearest(size * 2 if short else size / 2)
        self._update()

    def refine(self) -> Iterator[Round]:
        enrolment, most = self.enrolment, MOST_TRIALS * max((0.05 / self.precision) ** 2, 1)
        while True:
            below = enrolment.nearest(min(self.guess / SPREAD, self.guess - enrolment.step / 2 - 1e-6))
            above = enrolment.nearest(max(self.guess * SPREAD, below + enrolment.step))
            yield {below: TRIALS_EACH_SIDE, above: TRIALS_EACH_SIDE}
            centre = self._update()
            size, precise = self._record(centre, "searching"), self._reach <= log(1 + self.precision)
            surrounded = below / SPREAD <= centre <= above * SPREAD
            # Where all the trials go one way the line never becomes sure, but the plain share at a limit does.
            if below == enrolment.smallest and self.tallies[below].power(self.effect).lower > self.target:
                self.size = Size(people=below, lower=below, upper=below, status="smallest")
            elif above == enrolment.largest and self.tallies[above].power(self.effect).upper < self.target / 2:
                self.size = Size(people=above, lower=above, upper=above, status="beyond")
            elif centre * exp(0 if precise else -self._reach) > enrolment.largest == above:
                self._record(centre, "beyond")
            elif below == enrolment.smallest == (size.people if precise else size.upper):
                self._record(centre, "smallest")
            elif surrounded and (precise or size.lower == size.upper < enrolment.largest):
                self._record(centre, "found")
            elif self.trials >= most:
                self._record(centre, "imprecise")
            else:
                continue
            return
