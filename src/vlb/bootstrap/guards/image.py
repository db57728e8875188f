"""Guards on image edits: first on the plan, to save the painting, then on the pixels."""

from collections.abc import Sequence

import numpy as np

from vlb.bootstrap.cluster import Cluster, protected_regions, region_by_id
from vlb.bootstrap.guards.counterfactual import check_reversal, needs_kept
from vlb.bootstrap.questions import Needs, content_words
from vlb.language.objects import Lexicon, with_look_alikes
from vlb.recipes import is_plugin
from vlb.records import Box, Operator, Scene, Step
from vlb.store.masks import box_slices, region_bitmap
from vlb.store.pixels import Bitmap, Pixels


def why_inapplicable(operator: Operator, needs: Needs, scene: Scene | None) -> str | None:
    """Why no edit of this kind could be shown to be safe, whoever plans it."""
    if is_plugin(operator):
        return None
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
    needs, scene = needs_kept(cluster, unit, [step]), cluster.scenes.get(step.image or "")
    if reason := why_inapplicable(step.operator, needs, scene):
        return reason
    if step.operator == "V3":
        return None
    removed = region_by_id(scene, step.region) if scene else None
    for name in filter(None, (step.object, removed.label if removed else None)):
        if reason := why_object_matters(name, needs, cluster.lexicon, step.task == "add"):
            return reason
    return _why_covered(mask, scene, needs)


def check_pixels(
    before: Pixels, after: Pixels, steps: Sequence[Step], scene: Scene | None, needs: Needs
) -> str | None:
    whole: Box = (0, 0, before.shape[1], before.shape[0])
    kept = next((step.box for step in steps if step.operator == "V3" and step.box), whole)
    same_frame = after[box_slices(kept)]
    if same_frame.shape != before.shape:
        return "the edit crops the image"
    changed = np.asarray((same_frame != before).any(axis=2))
    if after.shape == before.shape and not changed.any():
        return "the edit changes nothing"
    # A plug-in may touch every pixel, as a blur does, so only the judge can vouch for it.
    if any(is_plugin(step.operator) for step in steps):
        return None
    reasons = (check_reversal(step, changed, scene) for step in steps)
    return next(filter(None, reasons), None) or _why_covered(changed, scene, needs)


def _why_covered(edited: Bitmap, scene: Scene | None, needs: Needs) -> str | None:
    for region in protected_regions(scene, needs.labels) if scene else ():
        if (region_bitmap(region, edited.shape) & edited).any():
            return f"it touches the {region.label} that the question depends on"
    return None
