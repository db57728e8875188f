"""Guards on image edits: first on the plan, to save the painting, then on the pixels."""

import numpy as np

from vlb.bootstrap.cluster import Cluster, protected_regions, region_by_id
from vlb.bootstrap.questions import Needs, content_words
from vlb.language.objects import Lexicon, with_look_alikes
from vlb.records import Box, Operator, Scene, Step
from vlb.store.masks import box_slices, region_bitmap
from vlb.store.pixels import Bitmap, Pixels


def why_inapplicable(operator: Operator, needs: Needs, scene: Scene | None) -> str | None:
    """Why no edit of this kind could be shown to be safe, whoever plans it."""
    if operator == "V3":
        return "the question is about position in the frame" if needs.about_the_frame else None
    if needs.about_everything:
        return "the question is about all objects in the image"
    found = {region.label for region in scene.regions} if scene else set()
    for alternatives in needs.present:
        if found.isdisjoint(alternatives):
            return f"the {min(alternatives)} that the question depends on was not located"
    return None


def why_object_matters(name: str, needs: Needs, lexicon: Lexicon, adding: bool) -> str | None:
    """Adding a look-alike could turn a no into a yes; removing one could not."""
    named = lexicon.concerned(name)
    clash = (with_look_alikes(named) if adding else named) & needs.labels
    # Outside the lexicon only the words tell. Within it, 'hot dog' is known not to be a dog.
    shared = frozenset() if name in named else content_words(name) & needs.words
    if clash or shared:
        verb = "adds" if adding else "removes"
        return f"it {verb} '{name}', and the question is about '{min(clash or shared)}'"
    return None


def check_plan(step: Step, mask: Bitmap, cluster: Cluster, unit: str) -> str | None:
    needs, scene = cluster.needs[unit], cluster.scenes.get(step.image or "")
    if reason := why_inapplicable(step.operator, needs, scene):
        return reason
    if step.operator == "V3":
        return None
    removed = region_by_id(scene, step.region) if scene else None
    for name in filter(None, (step.object, removed.label if removed else None)):
        if reason := why_object_matters(name, needs, cluster.lexicon, step.operator == "V1"):
            return reason
    return _why_covered(mask, scene, needs)


def check_pixels(
    before: Pixels, after: Pixels, kept: Box, scene: Scene | None, needs: Needs
) -> str | None:
    """`kept` is where the original frame lies in the edited image."""
    same_frame = after[box_slices(kept)]
    if same_frame.shape != before.shape:
        return "the edit crops the image"
    changed = np.asarray((same_frame != before).any(axis=2))
    if after.shape == before.shape and not changed.any():
        return "the edit changes nothing"
    return _why_covered(changed, scene, needs)


def _why_covered(edited: Bitmap, scene: Scene | None, needs: Needs) -> str | None:
    for region in protected_regions(scene, needs.labels) if scene else ():
        if (region_bitmap(region, edited.shape) & edited).any():
            return f"it touches the {region.label} that the question depends on"
    return None
