"""Has SmolVLM-256M memorise shuffled four-option questions, and runs the test of option order.

python bench/planted_choice.py

Each question is "Which of these is in the picture?" about one of 396 COCO photographs. The model is
tuned on a random quarter of the images, in bfloat16 and on pictures 256 pixels wide, until the loss
of an answer is under 0.08. It takes about 15 minutes of CPU time.
"""

from random import Random
from statistics import fmean

from leak.photo_questions import photo_study
from leak.planting import LEVEL, SIZE, score

from vlb.grouping import group_by
from vlb.leaks.contract import Answers, Case
from vlb.leaks.order import OptionOrder

SHARES, TRIALS = (0, 0.1, 0.3, 0.45), 200


def images_of(study, *names):
    """Each image is a list of questions, and each question its rotations, the published first."""
    originals = [sample for name in names for sample in study.samples(name)]
    outcomes = study.outcomes(list(OptionOrder().questions(originals, is_shuffled=True)))
    questions = group_by(outcomes, lambda outcome: outcome.sample.id).values()
    return list(group_by(questions, lambda question: question[0].sample.cluster).values())


def questions_of(images):
    return [question for image in images for question in image]


def take(images, count, random):
    """Whole images, of which the last is cut short."""
    questions = questions_of(random.sample(images, len(images)))
    assert len(questions) >= count
    return questions[:count]


def tested(questions):
    rotated = [outcome for question in questions for outcome in question]
    suspect = Answers("photographs", [question[0] for question in questions], rotated)
    return OptionOrder().run(Case("tuned", suspect, is_shuffled=True, level=LEVEL))


study = photo_study()
seen, unseen = images_of(study, "seen"), images_of(study, "unseen", "spare")
for name, images in (("Seen", seen), ("Unseen", unseen)):
    questions = questions_of(images)
    row, moved = tested(questions), score(o for _, *others in questions for o in others)
    print(
        f"{name}: {row.questions} questions on {len(images)} images, {row.observed:.1%} right as "
        f"published and {moved:.1%} in the other orders, p = {row.p:.2g}"
    )

print("| Seen | Flagged | Points by which the order flatters |")
for share in SHARES:
    random, leaked = Random(0), round(share * SIZE)
    sets = (take(seen, leaked, random) + take(unseen, SIZE - leaked, random) for _ in range(TRIALS))
    rows = [tested(questions) for questions in sets]
    flagged, lead = fmean(row.p <= LEVEL for row in rows), fmean(row.statistic for row in rows)
    print(f"| {share:.0%} | {flagged:.1%} | {100 * lead:.1f} |", flush=True)
