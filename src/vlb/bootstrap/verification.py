"""A detector's check that a counterfactual really gained or lost its object."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from vlb.bootstrap.edits import ImageEdit
from vlb.config.bootstrap import Detector as DetectorSettings
from vlb.config.bootstrap import Verification
from vlb.errors import require
from vlb.language.objects import lexicon_for
from vlb.models.detector import Detector
from vlb.models.quick_detr import use_bfloat16
from vlb.models.weights import checkpoint_of, uses_bfloat16
from vlb.operators.core.cluster import Unit
from vlb.operators.core.images import EditStep
from vlb.operators.core.operator import operator_of
from vlb.recipes import Counterfactual
from vlb.records import Attempt, Check
from vlb.store.files import read_json
from vlb.store.workspace import Workspace

VERIFICATION = "verification"
"""The name of the check. An object that the detector does not know gets none."""


class Witness(Detector):
    """The detector at a resolution of its own, since it must look at every attempt."""

    def __init__(self, settings: DetectorSettings, resolution: int, workspace: Workspace) -> None:
        super().__init__(settings, workspace)
        self._size = {"shortest_edge": resolution, "longest_edge": 2 * resolution}

    @cached_property
    def _identity(self) -> list[object]:
        return [*super()._identity, self._size, *(["bfloat16"] if self._bfloat16 else [])]

    @cached_property
    def _config(self) -> Any:
        return read_json(self._workspace.hub.path(checkpoint_of(self.settings)) / "config.json")

    @cached_property
    def _bfloat16(self) -> bool:
        """Only DETR's verdicts in bfloat16 have been compared with those in float32."""
        is_detr = self._config.get("model_type") == "detr"
        return is_detr and uses_bfloat16(self.settings.device, self._workspace.cpu_dtype)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, processor = super()._loaded
        # Some detectors take one fixed size.
        if processor.size.get("shortest_edge"):
            processor = type(processor).from_dict(processor.to_dict() | {"size": self._size})
        if self._bfloat16:
            use_bfloat16(model)
        # Convolutions on a CPU are faster in this layout.
        return model.to(memory_format=require("torch", "models").channels_last), processor

    @cached_property
    def labels(self) -> list[str]:
        return [label.lower() for label in self._config["id2label"].values()]


def _common_name(label: str) -> str:
    """Returns the same name for synonyms, such as 'Sofa' and 'couch'."""
    whole = (m for m in lexicon_for().mentions(label) if (m.start, m.end) == (0, len(label)))
    return next((mention.exact for mention in whole if mention.exact), label.lower())


class Verifier:
    def __init__(self, settings: Verification, witness: Witness) -> None:
        self._settings, self._witness = settings, witness

    @cached_property
    def _known(self) -> Mapping[str, str]:
        return {_common_name(label): label for label in self._witness.labels}

    def check(self, edit: ImageEdit, unit: Unit) -> list[Check]:
        checks = []
        for step in edit.by_editor:
            operator = operator_of(step)
            if not (isinstance(operator, Counterfactual) and step.object):
                continue
            if label := self._known.get(_common_name(step.object)):
                verify = self._added if operator.task == "add" else self._erased
                checks.append(verify(edit, label))
        return checks

    def _confidence(self, sha: str, label: str) -> float:
        regions = self._witness.detect(sha)
        return max((region.score or 0 for region in regions if region.label == label), default=0)

    def _added(self, edit: ImageEdit, label: str) -> Check:
        before = self._confidence(edit.source, label)
        if before >= self._settings.seen:
            return _verdict(before, f"the detector finds the {label} before it is added")
        after = self._confidence(edit.result, label)
        is_found = after >= self._settings.added
        return _verdict(after, None if is_found else f"the detector does not find the {label}")

    def _erased(self, edit: ImageEdit, label: str) -> Check:
        before = self._confidence(edit.source, label)
        if before < self._settings.seen:
            return _verdict(before, f"the detector never saw the {label}")
        after = self._confidence(edit.result, label)
        is_gone = after < self._settings.gone
        return _verdict(after, None if is_gone else f"the detector still finds the {label}")


def unverified_objects(attempt: Attempt) -> list[str]:
    """Returns what an accepted counterfactual added or erased, if no detector checked that."""
    if attempt.failure or any(check.name == VERIFICATION for check in attempt.checks):
        return []
    edits = (step for step in attempt.steps if isinstance(step, EditStep))
    return [s.object for s in edits if s.object and isinstance(operator_of(s), Counterfactual)]


def _verdict(confidence: float, failure: str | None) -> Check:
    return Check(name=VERIFICATION, passed=not failure, reason=failure, value=round(confidence, 3))
