"""Which cut-outs may be pasted: those that a recogniser can name without their photograph."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from vlb.bootstrap.requirements import recogniser_of
from vlb.config.bootstrap import Bootstrap, Recogniser
from vlb.grouping import group_by
from vlb.language.grammar import indefinite
from vlb.language.objects import COCO_LABELS
from vlb.models.editors.cutouts import Cutout
from vlb.models.embedder import Embedder, cosines
from vlb.models.weights import uses_bfloat16
from vlb.progress import log, track
from vlb.store.masks import box_slices, decode_mask
from vlb.store.pixels import Pixels
from vlb.store.workspace import Workspace

_PER_LABEL = 6
_NEUTRAL_GREY, _GROUND_PER_SIDE = 128, 1.25
# Without these, a shapeless piece would go to whichever object it is least unlike.
_NOTHING = ("blurry shape", "scrap of paper", "piece of fabric", "stone", "fragment of something")
# About the factor by which CLIP and SigLIP scale a cosine.
_LOGIT_SCALE = 100


def on_neutral_ground(cutout: Cutout, pixels: Pixels) -> Pixels:
    height, width = cutout.mask.size
    side = round(_GROUND_PER_SIDE * max(height, width))
    ground = np.full((side, side, 3), _NEUTRAL_GREY, dtype=np.uint8)
    centre = box_slices(((side - width) // 2, (side - height) // 2, width, height))
    ground[centre] = np.where(decode_mask(cutout.mask)[..., None], pixels, _NEUTRAL_GREY)
    return ground


class Namer:
    """Chooses a cut-out's name among COCO's objects, the given labels and names for nothing."""

    def __init__(self, settings: Recogniser, labels: Sequence[str], workspace: Workspace) -> None:
        bfloat16 = uses_bfloat16(settings.device, workspace.cpu_dtype)
        self._embedder, self._images = Embedder(settings, workspace, bfloat16), workspace.images
        self._names = sorted({*COCO_LABELS, *labels, *_NOTHING})
        self._texts = self._embedder.texts([f"a photo of {indefinite(n)}" for n in self._names])

    def probability(self, cutout: Cutout) -> float:
        """Returns the probability that the recogniser gives to the cut-out's own label."""
        from scipy.special import softmax

        picture = on_neutral_ground(cutout, self._images.pixels(cutout.sha256))
        similarities = cosines(self._embedder.images(cutout.sha256, [picture]), self._texts)[0]
        return float(softmax(_LOGIT_SCALE * similarities)[self._names.index(cutout.label)])


def choose_pool(
    candidates: Sequence[Cutout], settings: Bootstrap, workspace: Workspace
) -> list[Cutout]:
    """Returns the first few recognised cut-outs of each label, or those not in doubt."""
    by_label = group_by(candidates, lambda cutout: cutout.label)
    recogniser = recogniser_of(settings)
    namer = Namer(recogniser, list(by_label), workspace) if recogniser else None

    def admitted(cutouts: Sequence[Cutout]) -> Iterator[Cutout]:
        if recogniser and namer:
            return (cutout for cutout in cutouts if namer.probability(cutout) >= recogniser.sure)
        return (cutout for cutout in cutouts if not cutout.doubtful)

    pool = [
        cutout
        for cutouts in track(list(by_label.values()), "cut-outs")
        for cutout in islice(admitted(cutouts), _PER_LABEL)
    ]
    log.info("%d of %d cut-outs may be pasted", len(pool), len(candidates))
    return pool
