"""Why a leak test can give no verdict."""

from dataclasses import dataclass

from vlb.language.grammar import listing
from vlb.scoring.leaks.evidence import Evidence
from vlb.scoring.leaks.matching import Matched
from vlb.scoring.leaks.rows import AT_CHANCE, NO_TEST, TOO_FEW

FEWEST_IMAGES = 20
_QUESTION_KINDS = {
    "yes_no": "yes-or-no",
    "choice": "multiple-choice",
    "word": "one-word",
    "open": "open-ended",
}


@dataclass(frozen=True)
class Obstacle:
    verdict: str
    note: str


def obstacle_to_testing(
    *, suspect: Evidence, control: Evidence, every_edit: Matched, large_edits: Matched
) -> Obstacle | None:
    """`large_edits` are the kinds with enough images. What no image would cure comes first."""
    if note := _why_unedited(suspect) or _why_unedited(control):
        return Obstacle(NO_TEST, note)
    sides = [(suspect.by_edit[edit], control.by_edit[edit]) for edit in every_edit.edits]
    if not any(here.accepted and there.accepted for here, there in sides):
        return Obstacle(NO_TEST, "no kind of edit was made on both sets")
    if obstacle := obstacle_of_chance(suspect):
        return obstacle
    readable = max(min(len(here.by_image), len(there.by_image)) for here, there in sides)
    if readable >= FEWEST_IMAGES and not every_edit.columns:
        return Obstacle(
            NO_TEST,
            "the edited questions of the two sets cannot be compared, as they differ in their "
            "answers, in their number of options, or in whether those are sorted",
        )
    if not large_edits.edits:
        return Obstacle(
            TOO_FEW,
            f"one kind of edit needs {FEWEST_IMAGES} images in each set, with comparable questions "
            f"and readable replies, and all kinds together have {every_edit.suspect.images:.0f} in "
            f"{suspect.benchmark} and {every_edit.control.images:.0f} in {control.benchmark}",
        )
    if len(large_edits.old_answers) == 1:
        (answers,) = large_edits.old_answers
        return Obstacle(
            TOO_FEW if len(every_edit.old_answers) > 1 else NO_TEST,
            f"only questions whose answer is '{listing(answers)}' were edited on {FEWEST_IMAGES} "
            "images of each set, so a liking for that answer would look like memory; the test "
            "also needs edits that go the other way",
        )
    return None


def obstacle_of_chance(suspect: Evidence) -> Obstacle | None:
    skill = suspect.skill
    if skill.images >= FEWEST_IMAGES and not skill.is_above_chance:
        return Obstacle(
            AT_CHANCE,
            f"its accuracy on {suspect.benchmark}, {skill.accuracy:.1%}, is not clearly above the "
            f"{skill.chance:.1%} that the same replies would get if dealt out at random",
        )
    return None


def why_a_control_is_needed(suspect: Evidence) -> str:
    return (
        f"its {_kinds_in_words(suspect)} questions have no options to reorder, and answers that "
        "can be guessed, so they can only be tested against a control or a sealed half"
    )


def _kinds_in_words(evidence: Evidence) -> str:
    return listing(sorted(_QUESTION_KINDS.get(kind, kind) for kind in evidence.question_kinds))


def _why_unedited(evidence: Evidence) -> str | None:
    name, by_edit = evidence.benchmark, evidence.by_edit
    if any(pairs.accepted for pairs in by_edit.values()):
        return None
    need = "the test needs edits that change a question's answer"
    if not by_edit:
        return f"{need}, and {name} has none among its variants"
    if any(pairs.possible for pairs in by_edit.values()):
        return f"{need}, and every such edit of {name} was declined or rejected"
    kinds = _kinds_in_words(evidence)
    return (
        f"{need}, and none of those tried ({', '.join(by_edit)}) applies to the {kinds} "
        f"questions of {name}, however many there are"
    )
