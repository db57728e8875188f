"""Detectors, SAM, encoders and gates agree with the same weights in float32 on the CPU.

Each loads in its checkpoint's own precision, so the checkpoints come in both.
"""

import numpy as np
import pytest
import torch
from support import tiny_vision
from support.samples import noise

from vlb.bootstrap.gates import Aesthetic, ClipScore
from vlb.bootstrap.verification import Witness
from vlb.config import bootstrap
from vlb.config.entailment import EntailmentGate
from vlb.config.models import Encoder
from vlb.models import gpus
from vlb.models.detector import Detector
from vlb.models.embedder import Embedder, cosines
from vlb.models.entailment import Entailer
from vlb.models.segmenter import Segmenter
from vlb.store.masks import decode_mask
from vlb.store.workspace import Workspace

pytestmark = pytest.mark.gpu
BOX = (5, 5, 30, 30)


@pytest.fixture(params=[torch.float16, torch.float32], ids=["half", "full"])
def both(request, device, tmp_path):
    """Gives what `run` returns on the device, and in float32 on the CPU."""

    def outcome(save, run, where, dtype, folder):
        workspace = Workspace.at(folder / "images", folder / "cache", folder / "pins")
        settings = {"model": save(folder / "weights", dtype), "device": where}
        return run(settings, workspace, noise(workspace))

    def compare(save, run):
        allocations = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        tried = outcome(save, run, device, request.param, tmp_path / "tried")
        if device != "cpu":
            assert torch.cuda.memory_stats()["allocation.all.allocated"] > allocations
        return tried, outcome(save, run, "cpu", torch.float32, tmp_path / "reference")

    return compare


@pytest.mark.parametrize("kind", ["closed", "open", "witness"])
def test_detectors(both, kind):
    def detect(settings, workspace, sha):
        settings = bootstrap.Detector(**settings)
        if kind == "witness":
            return Witness(settings, 96, workspace).detect(sha)
        return Detector(settings, workspace, ["dog"] if kind == "open" else []).detect(sha)

    save = tiny_vision.save_open_detector if kind == "open" else tiny_vision.save_detector
    tried, reference = both(save, detect)
    assert len(reference) > 0
    assert [r.score for r in tried] == pytest.approx([r.score for r in reference], abs=0.01)
    for region in tried:
        assert min(np.abs(np.subtract(region.box, other.box)).max() for other in reference) <= 2


def test_sam(both, monkeypatch):
    # Random weights make no mask of the usual quality.
    monkeypatch.setattr("vlb.models.segmenter._MIN_QUALITY", 0)
    monkeypatch.setattr("vlb.models.segmenter._MIN_STABILITY", 0)

    def segment(settings, workspace, sha):
        segmenter = Segmenter(bootstrap.Masks(**settings, points_per_side=2), workspace)
        masks = segmenter.from_boxes(sha, [BOX])[0], segmenter.automatic(sha)[0]
        return np.stack([decode_mask(mask) for mask in masks])

    tried, reference = both(tiny_vision.save_sam, segment)
    assert 0 < reference[0].mean() < 1
    assert (tried[0] == reference[0]).mean() > 0.95
    assert tried[1].any()


def test_sam_in_meta_s_format(both, monkeypatch):
    from segment_anything import sam_model_registry
    from segment_anything.build_sam import _build_sam

    monkeypatch.setitem(sam_model_registry, "vit_b", lambda: _build_sam(768, 0, 12, []))

    def save(path, dtype):
        torch.manual_seed(0)
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(sam_model_registry["vit_b"]().to(dtype).state_dict(), path)
        return path

    def segment(settings, workspace, sha):
        masks = bootstrap.Masks(
            checkpoint=settings["model"], device=settings["device"], points_per_side=1
        )
        segmenter = Segmenter(masks, workspace)
        segmenter.automatic(sha)
        return decode_mask(segmenter.from_boxes(sha, [BOX])[0])

    tried, reference = both(save, segment)
    assert (tried == reference).mean() > 0.95


@pytest.mark.parametrize("save", [tiny_vision.save_clip, tiny_vision.save_image_encoder])
def test_encoders(both, save):
    def embed(settings, workspace, sha):
        return Embedder(Encoder(**settings), workspace).stored([sha, noise(workspace, seed=1)])

    assert cosines(*both(save, embed)).diagonal() == pytest.approx(1, abs=1e-3)


def test_image_gates(both):
    def scores(settings, workspace, sha):
        clipscore = ClipScore(bootstrap.ClipScoreGate(name="clipscore", **settings), workspace)
        aesthetic = Aesthetic(bootstrap.AestheticGate(name="aesthetic", **settings), workspace)
        return clipscore.score(sha, BOX, "dog") / 100, aesthetic.score(sha)

    tried, reference = both(tiny_vision.save_clip, scores)
    assert tried == pytest.approx(reference, abs=0.02)


def test_entailment(both):
    def probabilities(settings, workspace, _):
        entailer = Entailer(EntailmentGate(name="entailment", **settings), workspace)
        return entailer.probabilities("Why?", [("A dog?", "Is it a dog?"), ("A cat?", "No.")])

    tried, reference = both(tiny_vision.save_entailer, probabilities)
    assert tried == pytest.approx(reference, abs=0.02)


def test_the_driver_is_read_as_torch_reads_it(device):
    if device == "cpu":
        pytest.skip("it takes a real driver")
    seen = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    assert gpus.require_gpus([]) == [
        gpus.Gpu(each.name, each.total_memory, (each.major, each.minor)) for each in seen
    ]
