"""The test of open answers: does a model give, without the image, numbers that only it shows?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from vlb.leaks.contract import NO_TEST, TOO_FEW, Case, LeakRow, LeakTest, smallest_leak
from vlb.leaks.sign_flips import sign_flip_p
from vlb.operators.blind import Blind
from vlb.records import WITHOUT_IMAGE, History, Sample
from vlb.scoring.metrics import Outcome, answered, lacking, missing_ids
from vlb.scoring.paired import chance_of_at_least
from vlb.scoring.replies.number import read_number

_FEWEST_DIGITS, _YEARS = 3, range(1000, 2100)
_PLAIN_NUMBER = re.compile(r"[$€£]?(-?[0-9]{1,20}(?:\.[0-9]{1,8})?) ?%?")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_EXAMPLES = re.compile(r"e\.g\.,? [\d., ]+")


@dataclass(frozen=True)
class Hit:
    """A row of leak_hits.csv."""

    model: str
    benchmark: str
    id: str
    question: str
    answer: str
    reply: str


class Recall(LeakTest):
    name = "open answers"
    asks_further = True
    compares = (
        "how often a model gives the exact number without seeing the image with how often "
        "guessing, or the reference model, does"
    )
    honest_causes = "it may know these facts from other sources than the benchmark"
    misses = "one that the model recalls only when it sees the image"

    def questions(self, originals: Sequence[Sample], is_shuffled: bool) -> Iterator[Sample]:
        history = History(recipe=WITHOUT_IMAGE, seed=0, attempt=1, status="accepted")
        asked = set()
        for sample in originals:
            if sample.kind != "open" or not sample.images or sample.previous:
                continue
            number = _unguessable(sample.answers)
            # An answer that recurs is a likely guess, and is asked for once.
            if number is not None and not _has_givens(sample) and number not in asked:
                asked.add(number)
                yield Blind().probed(sample, history)

    def suits(self, case: Case) -> bool:
        return any(outcome.sample.kind == "open" for outcome in case.suspect.originals)

    def run(self, case: Case) -> LeakRow:
        asked = case.suspect.asked_as(WITHOUT_IMAGE)
        if not asked:
            note = "none of its open answers is a number that only the image shows"
            return self.row(case, verdict=NO_TEST, note=note)
        others = case.reference.asked_as(WITHOUT_IMAGE) if case.reference else []
        missing = missing_ids(asked, others)
        steps, others_steps = (
            [_steps_off(outcome) for outcome in answered(lacking(side, missing))]
            for side in (asked, others)
        )
        if not steps:
            note = "no question without its image was answered, by it and by any reference model"
            return self.row(case, verdict=TOO_FEW, note=note, missing=len(missing))
        # A model that only guesses a number's size well is one step off twice as often as exact.
        exact, near, count = steps.count(0), steps.count(1), len(steps)
        p, expected = chance_of_at_least(exact, exact + near, 1 / 3), near / 2
        if case.reference:
            both = zip(steps, others_steps, strict=True)
            p = max(p, sign_flip_p((own == 0) - (other == 0) for own, other in both))
            expected = max(expected, others_steps.count(0))
        error = (2 * expected) ** 0.5 / count
        return self.row(
            case,
            control=case.reference.name if case.reference else "",
            questions=count,
            missing=len(missing),
            observed=exact / count,
            expected=expected / count,
            statistic=(exact - expected) / count,
            p=p,
            detectable=smallest_leak(error, 1 - expected / count, count, case.level),
        )

    def measured(self, row: LeakRow) -> str:
        exact, expected = ((x or 0) * (row.questions or 0) for x in (row.observed, row.expected))
        source = f"guessing or the reference, {row.control}," if row.control else "guessing"
        return (
            f"Without the image, {row.model} gave the exact number for {exact:,.0f} of "
            f"{row.questions:,} questions, of which {source} accounts for {expected:,.0f}."
        )


def hits(case: Case) -> Iterator[Hit]:
    for outcome in case.suspect.asked_as(WITHOUT_IMAGE):
        if _steps_off(outcome) == 0:
            sample, reply = outcome.sample, outcome.reading or ""
            answer = _commonest(sample.answers)
            yield Hit(case.model, case.suspect.name, sample.id, sample.text, answer, reply)


def _commonest(answers: Sequence[str]) -> str:
    return max(answers, key=answers.count, default="")


def _unguessable(answers: Sequence[str]) -> Decimal | None:
    """The commonest answer, if it has enough digits besides end zeros, and follows no habit."""
    if not (match := _PLAIN_NUMBER.fullmatch(_commonest(answers).replace(",", "").strip())):
        return None
    number = Decimal(match[1]).normalize()
    is_year = number == int(number) and int(number) in _YEARS
    digits = "".join(map(str, number.as_tuple().digits))
    is_run = digits in "123456789" or digits in "987654321" or len(set(digits)) == 1
    is_price = match[1].endswith(("99", ".95", ".49"))
    is_guessable = len(digits) < _FEWEST_DIGITS or is_year or is_run or is_price
    return None if is_guessable else number


def _has_givens(sample: Sample) -> bool:
    """Any number but one year may be enough to work the answer out."""
    text = _EXAMPLES.sub("", f"{sample.text} {sample.hint or ''}")
    return any(map(str.isdigit, _YEAR.sub("", text, count=1)))


def _steps_off(outcome: Outcome) -> int | Decimal | None:
    """From the answer to the reply, in units of the answer's last digit. None without a number."""
    answer, given = _unguessable(outcome.sample.answers), read_number(outcome.reading or "")
    if answer is None or given is None:
        return None
    return abs(Decimal(given) - answer).scaleb(-int(answer.as_tuple().exponent))
