"""Guards on the edits that are meant to change an answer: the new one must follow from them."""

import re
from collections.abc import Sequence

from vlb.benchmarks.readers.circular import cites_other_options
from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.questions import EXISTENCE, Needs, needs_of, question_of, split_instruction
from vlb.language.coco_words import SURFACES
from vlb.language.objects import Lexicon, with_look_alikes
from vlb.records import Region, Sample, Scene, Step
from vlb.store.masks import box_slices, region_bitmap
from vlb.store.pixels import Bitmap

# Annotators miss some of a multitude, and one that is left would keep the answer at yes.
_MOST_INSTANCES = 6
_LEAST_ERASED, _LEAST_PAINTED = 0.9, 0.1
_LISTS_OPTIONS = re.compile(
    r"(?:^|\s)\(?[A-H][.):]\s|\b(?i:options?|choices?) \(?[A-H]\b|\([a-h]\)|\b[A-H][、．：）]",
    re.ASCII,
)


def asked_label(sample: Sample, lexicon: Lexicon) -> str | None:
    """The object, if the sample asks only whether one is there."""
    found = EXISTENCE.fullmatch(split_instruction(sample.text)[0].replace("imange", "image"))
    if not found or sample.kind != "yes_no" or len(sample.images) != 1 or sample.hint:
        return None
    name = found["subject"].partition(" ")[2]
    mentions = lexicon.mentions(name)
    is_whole = len(mentions) == 1 and (mentions[0].start, mentions[0].end) == (0, len(name))
    return mentions[0].exact if is_whole else None


def instances_of(label: str | None, scene: Scene) -> list[Region]:
    return [region for region in scene.regions if region.label == label]


def why_not_erasable(label: str, scene: Scene) -> str | None:
    instances = instances_of(label, scene)
    if not instances:
        return "the object is not located"
    if label in SURFACES:
        return "the object carries others"
    if len(instances) > _MOST_INSTANCES or any(region.crowd for region in instances):
        return "there are too many to be sure of erasing all"
    if any(region.label in with_look_alikes([label]) - {label} for region in scene.regions):
        return "a look-alike would remain"
    return None


def why_not_permutable(sample: Sample) -> str | None:
    if sample.kind != "choice" or not sample.answers:
        return "the sample is not a choice with a known answer"
    if sample.meta.get("options_in_text") or any(image.label for image in sample.images):
        return "the options are part of the question"
    if cites_other_options(sample) or _LISTS_OPTIONS.search(f"{sample.text} {sample.hint or ''}"):
        return "the text refers to options by their place"
    if len({option.strip().casefold() for option in sample.options}) < len(sample.options):
        return "two options read alike"
    return None


def reverses(step: Step, sample: Sample) -> bool:
    return step.operator in ("erase", "add") and step.question == question_of(sample)


def needs_kept(cluster: Cluster, unit: str, steps: Sequence[Step]) -> Needs:
    """What the answers that must not change depend on."""
    samples = cluster.units[unit]
    kept = [sample for sample in samples if not any(reverses(step, sample) for step in steps)]
    return cluster.needs[unit] if len(kept) == len(samples) else needs_of(kept, cluster.lexicon)


def check_reversal(step: Step, changed: Bitmap, scene: Scene | None) -> str | None:
    """`changed` marks the pixels that the editor really changed."""
    if step.operator == "erase" and scene:
        for region in instances_of(step.object, scene):
            own = region_bitmap(region, changed.shape)
            if own.any() and changed[own].mean() < _LEAST_ERASED:
                return f"part of the {step.object} is still there"
    if step.operator == "add" and step.box:
        painted = changed[box_slices(step.box)].mean()
        return f"hardly any {step.object} was painted" if painted < _LEAST_PAINTED else None
    return None
