"""Quality gates: small vision models that look at an edit before the judge does."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from vlb.bootstrap.edits import ImageEdit, image_edits
from vlb.bootstrap.entailment import SameMeaning
from vlb.bootstrap.requirements import verification_of
from vlb.bootstrap.verification import Verifier, Witness
from vlb.config.bootstrap import AestheticGate, Bootstrap, ClipScoreGate, DetectorGate
from vlb.config.entailment import EntailmentGate
from vlb.errors import VlbError
from vlb.language.grammar import indefinite
from vlb.models.detector import Detector
from vlb.models.embedder import Embedder, cosines
from vlb.operators.core.cluster import Unit
from vlb.operators.core.images import dependence_kept
from vlb.operators.core.operator import operator_of
from vlb.operators.guards.graphics import looks_drawn
from vlb.records import Attempt, Box, Check
from vlb.store.images import ImageStore
from vlb.store.masks import crop
from vlb.store.pixels import Pixels
from vlb.store.workspace import Workspace

# 25 is the paper's figure. docs/methods/calibration.md says how the one for SigLIP base was set.
_CLIPSCORE_THRESHOLDS = {"clip": 25.0, "siglip-768": 5.5}
_PLEASING = ("A good photo.", "A bad photo.")
_CROP_MARGIN = 0.1


def region_crop(pixels: Pixels, box: Box) -> Pixels:
    return crop(pixels, box, _CROP_MARGIN)


class ImageGate(Protocol):
    def check(self, edit: ImageEdit, unit: Unit) -> list[Check]: ...


Gate = ImageGate | SameMeaning


class ClipScore:
    def __init__(self, settings: ClipScoreGate, workspace: Workspace) -> None:
        self._settings = settings
        self._embedder = Embedder(settings, workspace)
        self._images = workspace.images
        self._scores: dict[tuple[str, Box, str], float] = {}

    @property
    def threshold(self) -> float:
        if self._settings.threshold is not None:
            return self._settings.threshold
        family = self._embedder.family
        if family not in _CLIPSCORE_THRESHOLDS:
            raise VlbError(f"bootstrap.gates: set a clipscore threshold for {self._settings.model}")
        return _CLIPSCORE_THRESHOLDS[family]

    def score(self, sha: str, box: Box, name: str) -> float:
        if (sha, box, name) not in self._scores:
            picture = self._embedder.images(sha, [region_crop(self._images.pixels(sha), box)])
            text = self._embedder.texts([f"a photo of {indefinite(name)}"])
            self._scores[sha, box, name] = round(100 * float(cosines(picture, text)[0, 0]), 2)
        return self._scores[sha, box, name]

    def check(self, edit: ImageEdit, unit: Unit) -> list[Check]:
        checks = []
        for step in edit.by_editor:
            if step.object is None:
                continue
            is_added = operator_of(step).task == "add"
            score = self.score(edit.result, edit.box_in_result(step, self._images), step.object)
            passed = score >= self.threshold
            if not is_added:
                # Surroundings keep the score up, so falling halfway to the threshold is enough.
                before = self.score(edit.source, step.box, step.object)
                passed = not passed or score < (before + self.threshold) / 2
            failure = "does not look like" if is_added else "still looks like"
            reason = None if passed else f"the edited region {failure} '{step.object}'"
            checks.append(Check(name="clipscore", passed=passed, reason=reason, value=score))
        return checks


class Aesthetic:
    """Scores as CLIP-IQA does (Wang et al., 2023): 'a good photo' against 'a bad photo'."""

    def __init__(self, settings: AestheticGate, workspace: Workspace) -> None:
        self._max_drop = settings.max_drop
        self._embedder = Embedder(settings, workspace)
        self._images = workspace.images
        self._scores: dict[str, float] = {}

    def score(self, sha: str) -> float:
        if sha not in self._scores:
            picture = self._embedder.images(sha, [self._images.pixels(sha)])
            good, bad = cosines(picture, self._embedder.texts(_PLEASING))[0]
            self._scores[sha] = float(1 / (1 + np.exp(100 * (bad - good))))
        return self._scores[sha]

    def check(self, edit: ImageEdit, unit: Unit) -> list[Check]:
        if all(operator_of(step).task != "outpaint" for step in edit.steps):
            return []
        drop = round(self.score(edit.source) - self.score(edit.result), 3)
        reason = "the outpainted image looks much worse" if drop > self._max_drop else None
        return [Check(name="aesthetic", passed=reason is None, reason=reason, value=drop)]


class SameObjects:
    """Catches what no plan declares: an editor that paints, or paints over, the thing asked."""

    def __init__(self, settings: DetectorGate, detector: Detector, images: ImageStore) -> None:
        self._change = settings.change
        self._detector, self._images = detector, images

    def _confidence(self, sha: str) -> dict[str | None, float]:
        return {region.label: region.score or 0 for region in reversed(self._detector.detect(sha))}

    def check(self, edit: ImageEdit, unit: Unit) -> list[Check]:
        dependence = dependence_kept(unit, edit.steps)
        if not dependence.labels or looks_drawn(self._images.pixels(edit.source)):
            return []
        before, after = self._confidence(edit.source), self._confidence(edit.result)
        present = frozenset().union(*dependence.present)
        # Outpainting leaves every pixel but shrinks the objects, so a lost detection is no loss.
        can_vanish = any(operator_of(step).task != "outpaint" for step in edit.steps)
        changes = {
            f"the detector no longer finds the {label}": (
                before.get(label, 0) - after.get(label, 0)
            )
            * can_vanish
            for label in sorted(present)
        } | {
            f"the detector now finds {indefinite(label)}": (after[label] - before.get(label, 0))
            for label in sorted(dependence.labels - present)
            if label in after
        }
        reason, change = max(changes.items(), key=lambda item: item[1], default=(None, 0))
        passed = change < self._change
        return [
            Check(
                name="detector",
                passed=passed,
                reason=None if passed else reason,
                value=round(change, 3),
            )
        ]


def make_gates(settings: Bootstrap, workspace: Workspace) -> list[Gate]:
    gates: list[Gate] = []
    for gate in settings.gates:
        if isinstance(gate, ClipScoreGate):
            gates.append(ClipScore(gate, workspace))
        elif isinstance(gate, EntailmentGate):
            gates.append(SameMeaning(gate, workspace))
        elif isinstance(gate, AestheticGate):
            gates.append(Aesthetic(gate, workspace))
        else:
            gates.append(
                SameObjects(gate, Detector(settings.detector, workspace), workspace.images)
            )
    if verification := verification_of(settings):
        witness = Witness(settings.detector, verification.resolution, workspace)
        gates.append(Verifier(verification, witness))
    return gates


def pass_gates(attempt: Attempt, unit: Unit, gates: Sequence[Gate]) -> Attempt:
    for gate in gates:
        if not attempt.failure:
            attempt = attempt.checked(checks_by(gate, attempt, unit))
    return attempt


def checks_by(gate: Gate, attempt: Attempt, unit: Unit) -> list[Check]:
    if isinstance(gate, SameMeaning):
        return gate.check_wording(attempt, unit)
    edits = image_edits(unit.samples, attempt.samples, attempt.steps)
    return [check for edit in edits for check in gate.check(edit, unit)]
