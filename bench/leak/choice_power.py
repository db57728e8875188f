"""How often each test finds the planted leak, in sets drawn from the seen and unseen images."""

from dataclasses import replace
from statistics import fmean

import numpy as np
from leak.replies import evidence_of, summary_row

from vlb.bootstrap.leak_questions import leak_questions
from vlb.config.frozen import SealedPair
from vlb.grouping import group_by
from vlb.records import ImagePart, Sample
from vlb.scoring.leaks.evidence import Evidence
from vlb.scoring.leaks.order import order_row
from vlb.scoring.leaks.sealed import sealed_row
from vlb.workflow.sealing import draw_halves

DRAWS, DEALS, SHARES, LEVEL = 200, 999, (0, 0.1, 0.3, 0.45, 1), 0.05


def images_of(study, model):
    """For the seen images and for the others: each one's questions, each in all its rotations."""
    seen = list(study.benchmark("seen").samples())
    originals = [*seen, *study.benchmark("unseen").samples(), *study.benchmark("spare").samples()]
    rotated = list(leak_questions(originals))
    movable = {sample.id for sample in rotated}
    outcomes = study.outcomes(model, [*rotated, *(s for s in originals if s.id not in movable)])
    questions = group_by(outcomes, lambda outcome: outcome.sample.id).values()
    images = group_by(questions, lambda question: question[0].sample.cluster)
    seen_images = {sample.cluster for sample in seen}
    return [[v for k, v in images.items() if (k in seen_images) == is_seen] for is_seen in (1, 0)]


def take(images, count):
    """Whole images off the list, of which the last is cut short."""
    questions = []
    while images and len(questions) < count:
        questions += images.pop()
    return questions[:count]


def evidence(questions):
    rotated = (outcome for question in questions if len(question) > 1 for outcome in question)
    return Evidence.of("", [question[0] for question in questions], {}, rotated=rotated)


def by_order(questions):
    return order_row(model="", suspect=evidence(questions), level=LEVEL, deals=DEALS, trials=0)


def by_letters(questions):
    """As for a back end without probabilities."""
    bare = [[replace(outcome, probabilities=None) for outcome in each] for each in questions]
    return by_order(bare)


def with_control(suspect, control):
    """One rotation stands in for `permute`, which like it moves every option."""

    def reordered(questions):
        pairs = [(question[0], question[-1]) for question in questions if len(question) > 1]
        return evidence_of("", [question[0] for question in questions], {"permute": pairs})

    return summary_row(reordered(suspect), reordered(control))


def by_seal(seen, unseen, size, share, random):
    """Unseen images are halved as a seal does it, and seen ones then replace some public ones."""
    images = group_by(take(unseen, 2 * size), lambda question: question[0].sample.cluster)
    samples = [
        Sample(
            id=item.id,
            kind="open",
            subset=item.subset,
            cluster=name,
            unit=item.id,
            parts=[ImagePart(image=name)],
        )
        for name, questions in images.items()
        for item in (question[0].sample for question in questions)
    ]
    pairs, public, private, leaked = [], [], [], 0
    for pair in random.permutation(draw_halves(samples, random.bytes(32)).pairs):
        shown = images[pair.public[0]]
        if seen and leaked < share * size:
            shown = seen.pop()
            leaked += len(shown)
        elif share == 1:
            break
        pairs.append(SealedPair(public=[shown[0][0].sample.cluster], private=pair.private))
        public += shown
        private += images[pair.private[0]]
    halves = {"public": evidence(public), "private": evidence(private)}
    return sealed_row(model="", **halves, pairs=pairs, level=LEVEL)


def on_mixed_sets(test):
    def run(seen, unseen, size, share, random):
        leaked = round(share * size)
        return test(take(seen, leaked) + take(unseen, size - leaked), take(unseen, size))

    return run


TESTS = {
    "Option order, with probabilities": on_mixed_sets(lambda suspect, _: by_order(suspect)),
    "Option order, by letters alone": on_mixed_sets(lambda suspect, _: by_letters(suspect)),
    "With a control": on_mixed_sets(with_control),
    "Sealed": by_seal,
}


def rows_of(test, seen, unseen, size, share):
    random = np.random.default_rng(0)
    for _ in range(DRAWS):
        pools = ([pool[n] for n in random.permutation(len(pool))] for pool in (seen, unseen))
        yield test(*pools, size, share, random)


def print_all(study):
    seen, unseen = images_of(study, "tuned")
    for name, images in (("seen", seen), ("unseen", unseen)):
        questions = [question for image in images for question in image]
        row = by_order(questions)
        moved = fmean(outcome.correct for _, *others in questions for outcome in others)
        print(
            f"{name}: {len(questions)} questions on {len(images)} images, {row.questions} rotated; "
            f"{row.observed:.1%} right as published, {moved:.1%} in other orders, "
            f"{row.expected:.1%} dealt; "
            f"p {row.p:.3f}, by letters {by_letters(questions).p:.3f}",
            flush=True,
        )
    print("| Test | Questions | " + " | ".join(f"{share:.0%} seen" for share in SHARES) + " |")
    for name, test in TESTS.items():
        # There are not enough unseen questions for a set of 500 and its control.
        for size in (500, 225) if name.startswith("Option") else (225,):
            rates = (
                fmean((row.p or 1) <= LEVEL for row in rows_of(test, seen, unseen, size, share))
                for share in SHARES
            )
            print(f"| {name} | {size} | {' | '.join(f'{r:.0%}' for r in rates)} |", flush=True)
