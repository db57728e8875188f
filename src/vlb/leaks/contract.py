"""What a leak test is given, what it returns, and the phrases that the tests share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

from vlb.config.frozen import SealedPair
from vlb.records import Sample
from vlb.scoring.estimates import LEVEL
from vlb.scoring.metrics import Outcome
from vlb.scoring.paired import POWER

EVIDENCE, SUSPICIOUS, NO_EVIDENCE = "evidence of leakage", "suspicious", "no evidence"
TOO_FEW, NO_TEST = "too few images", "no test applies"
DECIDES = "all"
HOLD_OUT = "compare it with a sealed half, or compare two draws of 'build: drawn'"


class Answers(NamedTuple):
    """One model's outcomes on one benchmark."""

    name: str
    originals: Sequence[Outcome]
    further: Sequence[Outcome] = ()
    """On the questions that only the leak tests ask."""
    lacks_further: bool = False
    """Whether the model's replies were saved without those questions."""

    def asked_as(self, variant: str) -> list[Outcome]:
        return [outcome for outcome in self.further if outcome.sample.variant[0] == variant]


@dataclass(frozen=True)
class Case:
    """One model, and one benchmark that it may have seen."""

    model: str
    suspect: Answers
    is_shuffled: bool = False
    """Whether the suspect's options were put in a random order."""
    held_out: Answers | None = None
    """On the benchmark that `leak_tests` pairs with the suspect."""
    pairs: Sequence[SealedPair] | None = None
    """The seal's draw, if that benchmark is the suspect's private half."""
    is_second_draw: bool = False
    reference: Answers | None = None
    """Of `leak_reference` on the suspect, under that model's name."""
    level: float = 1 - LEVEL
    """A p up to this is sure to count, whatever the other models and tests give."""


@dataclass(frozen=True)
class LeakRow:
    """A row of leaks.csv. docs/methods/leak-test.md explains the columns."""

    model: str
    suspect: str
    control: str = ""
    edit: str = ""
    verdict: str = ""
    statistic: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    test: str = ""
    detectable: float | None = None
    note: str = ""
    questions: int | None = None
    observed: float | None = None
    expected: float | None = None
    leak_free: float | None = None
    leak_free_low: float | None = None
    leak_free_high: float | None = None
    missing: int = 0
    in_all_orders: float | None = None


class LeakTest(ABC):
    name: str
    asks_further = False
    """Whether it needs replies to its own `questions`."""
    compares: str
    """What `observed` and `expected` are."""
    exact_because: str = ""
    """Why nothing but memory explains a small p, where the test is exact."""
    honest_causes: str = ""
    """What else explains one, where it is not."""
    misses: str = ""
    """A sort of leak that it cannot find at any size."""
    limit: str = "even a complete leak"
    """What it could miss where it gives no `detectable`."""
    remedy: str = HOLD_OUT
    """How to test a benchmark for which it has no p."""

    def questions(self, originals: Sequence[Sample], is_shuffled: bool) -> Iterable[Sample]:
        """Returns the further questions to ask. Each keeps its original's id."""
        return ()

    @abstractmethod
    def suits(self, case: Case) -> bool: ...

    @abstractmethod
    def run(self, case: Case) -> LeakRow:
        """Returns a row with a p, or with the verdict and the note that say why it has none."""

    def is_exact(self, case: Case) -> bool:
        """Whether its p rests only on randomness that somebody drew."""
        return False

    @abstractmethod
    def measured(self, row: LeakRow) -> str:
        """Returns one sentence that is true whatever the verdict."""

    def row(self, case: Case, **values: Any) -> LeakRow:
        return LeakRow(case.model, case.suspect.name, test=self.name, **values)


def smallest_leak(error: float, room: float, units: int, level: float) -> float | None:
    """Returns the share that, learnt by heart, is found about four times in five, or None.

    `error` is that of the statistic, which a complete leak raises by `room`. A leak adds noise of
    its own, the more so with few independent `units`.
    """
    z = NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(POWER)
    own_noise = z**2 / units
    lead = (own_noise + sqrt(own_noise**2 + 4 * (z * error) ** 2)) / 2
    return ceil(100 * lead / room) / 100 if lead <= room else None
