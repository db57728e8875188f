"""What votes change: the answers of originals, and which variants are kept."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from vlb.audit.review.votes import label_key, variant_key
from vlb.errors import VlbError
from vlb.recipes import Recipe
from vlb.records import Attempt, Check, Claim, Sample

VETO = Check(name="review", passed=False, reason="reviewers did not pass it")
_CORRECTED, _DROPPED = "labels corrected by reviewers", "samples dropped by reviewers"


def has_label(sample: Sample) -> bool:
    return sample.kind in ("yes_no", "choice")


def possible_answers(sample: Sample) -> list[str]:
    """Returns what a vote calls each label: the option's text, or without one the label itself."""
    texts = sample.options or sample.labels
    return [text or label for label, text in zip(sample.labels, texts, strict=True)]


def corrected(
    samples: Sequence[Sample], corrections: Mapping[str, str | None]
) -> tuple[list[Sample], dict[str, int]]:
    """The samples, and counts of what happened to them. A unit is dropped as a whole."""
    keys = {sample.id: label_key(sample) for sample in samples if has_label(sample)}
    voted = {name: corrections[key] for name, key in keys.items() if key in corrections}
    unclear = {s.unit for s in samples if s.id in voted and voted[s.id] is None}
    # All the tasks on one caption rest on its being true.
    refuted = {_claim_of(s) for s in samples if s.id in voted and voted[s.id] not in s.answers}
    unclear |= {s.unit for s in samples if isinstance(s.basis, Claim) and _claim_of(s) in refuted}
    kept = [sample for sample in samples if sample.unit not in unclear]
    if not kept:
        raise VlbError("reviewers could answer none of the samples")
    changed = {
        sample.id: _relabelled(sample, answer)
        for sample in kept
        if (answer := voted.get(sample.id)) and answer not in _right_answers(sample)
    }
    counts = {
        "labels reviewed": len(voted),
        _CORRECTED: len(changed),
        _DROPPED: len(samples) - len(kept),
        "label votes that fit no sample": len(corrections.keys() - keys.values()),
    }
    return [changed.get(sample.id, sample) for sample in kept], counts


def corrections_note(counts: Mapping[str, int]) -> list[str]:
    changes = "; ".join(
        f"{name}: {counts[name]:,}" for name in (_CORRECTED, _DROPPED) if counts[name]
    )
    return [f"Votes on its labels changed it ({changes})."] if changes else []


def _claim_of(sample: Sample) -> str:
    return sample.unit.rpartition("/")[0]


def _right_answers(sample: Sample) -> list[str]:
    return [text or label for label, text in zip(sample.answers, sample.answer_texts, strict=True)]


def _relabelled(sample: Sample, answer: str) -> Sample:
    texts = possible_answers(sample)
    if answer not in texts:
        raise VlbError(f"review.votes: '{answer}' is no possible answer to '{sample.id}'")
    meta = sample.meta | {"answers_before_review": sample.answers}
    label = sample.labels[texts.index(answer)]
    return sample.model_copy(update={"answers": [label], "regions": [], "meta": meta})


def vetoed(attempts: Iterable[Attempt], keys: Collection[str]) -> list[Attempt]:
    """A counterfactual goes with its sham, and a sham with its counterfactual."""
    every, wanted = list(attempts), set(keys)
    struck = {
        (recipe.name, a.seed, a.unit)
        for a in every
        if wanted and not a.failure and any(variant_key(a.recipe, s) in wanted for s in a.samples)
        for recipe in (Recipe.parse(a.recipe), Recipe.parse(a.recipe).twin)
        if recipe
    }
    return [
        a.checked([VETO]) if not a.failure and (a.recipe, a.seed, a.unit) in struck else a
        for a in every
    ]
