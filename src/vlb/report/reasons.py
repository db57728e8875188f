"""Why one sample's variant was accepted or rejected, out of the checks on its whole unit."""

from collections.abc import Iterator, Sequence

from vlb.bootstrap.judge import judged_together
from vlb.records import Attempt, Check, Sample
from vlb.registry import OPERATORS
from vlb.report.names import named

Reason = tuple[str, str]
"""Who says so, and what."""


def reasons(sample: Sample, unit: Sequence[Sample], attempt: Attempt) -> Iterator[Reason]:
    """`unit` holds the originals that were accepted or rejected together with the sample."""
    verdicts = [check for check in attempt.checks if check.name.startswith("judge")]
    for check in attempt.checks:
        if not check.passed and check not in verdicts:
            yield f"Rejected by the check “{check.name}”", check.reason or ""
    if not verdicts:
        return
    # A check does not name its sample, but the judge gives as many to each question, in order.
    questions = judged_together(unit)
    each, rest = divmod(len(verdicts), len(questions))
    if rest or (each > 1 and len({member.kind for member in unit}) > 1):
        subject = "one of the questions that go with this one"
        yield from (_verdict(check, subject) for check in verdicts)
        return
    for place, question in enumerate(questions):
        checks = verdicts[place * each : (place + 1) * each]
        if sample in question:
            yield from map(_verdict, checks, _subjects(attempt, each))
        else:
            subject = f"{question[0].id}, and so this sample with it"
            yield from (_verdict(check, subject) for check in checks if not check.passed)


def _subjects(attempt: Attempt, count: int) -> list[str]:
    """A judge is asked either once about a question, or once for each operator."""
    operators = dict.fromkeys(OPERATORS.get(step.operator) for step in attempt.steps)
    judged = [operator.name for operator in operators if operator and operator.needs_judge]
    if 1 < count == len(judged):
        return [f"this sample's {named(name)}" for name in judged]
    return ["this sample"] * count


def _verdict(check: Check, subject: str) -> Reason:
    return f"The judge {'passed' if check.passed else 'rejected'} {subject}", check.reason or ""
