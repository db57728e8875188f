"""The recogniser and the verifying detector in a CPU's bfloat16, on tiny random weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from support import tiny_vision
from support.samples import noise

from vlb.bootstrap.pool import Namer
from vlb.bootstrap.verification import Witness
from vlb.config.bootstrap import Detector, Recogniser
from vlb.config.models import Encoder
from vlb.models.embedder import Embedder, cosines
from vlb.models.quick_detr import use_bfloat16


def test_detr_s_features_survive_the_folding_of_its_batch_norms(tmp_path):
    detr = transformers.AutoModelForObjectDetection.from_pretrained(
        tiny_vision.save_detector(tmp_path)
    ).requires_grad_(False)
    backbone = detr.model.backbone
    for statistics in backbone.buffers():
        statistics.uniform_(0.5, 1.5)
    picture, mask = torch.randn(1, 3, 64, 64), torch.ones(1, 64, 64)
    before = backbone(picture, mask)[-1][0]
    use_bfloat16(detr)
    after = backbone(picture, mask)[-1][0]
    assert not list(backbone.buffers())
    assert 0 < (after - before).abs().max() < 0.02 * before.abs().max()


def test_each_type_has_its_own_cached_detections(workspace, tmp_path):
    settings, sha = Detector(model=tiny_vision.save_detector(tmp_path / "detr")), noise(workspace)

    def scores(cpu_dtype, device="cpu"):
        own = settings.model_copy(update={"device": device})
        witness = Witness(own, 64, replace(workspace, cpu_dtype=cpu_dtype))
        return [region.score for region in witness.detect(sha)]

    exact = scores("float32")
    assert scores("bfloat16", device="cuda") == exact
    assert workspace.cache.usage("detections")[0] == 1
    assert scores("bfloat16") == pytest.approx(exact, abs=0.02)
    assert workspace.cache.usage("detections")[0] == 2


def test_only_the_recogniser_embeds_in_bfloat16_and_no_row_depends_on_others(workspace, tmp_path):
    encoder = {"model": tiny_vision.save_clip(tmp_path / "clip"), "device": "cpu"}
    workspace = replace(workspace, cpu_dtype="bfloat16")
    pictures = list(np.random.default_rng(0).integers(0, 255, (3, 32, 32, 3), dtype=np.uint8))
    exact = Embedder(Encoder(**encoder), workspace).images("ab", pictures)
    recogniser = Namer(Recogniser(**encoder), [], workspace)._embedder
    sizes = []
    recogniser._loaded[0].visual_projection.register_forward_hook(
        lambda _, __, rows: sizes.append(len(rows))
    )
    rounded = recogniser.images("ab", pictures)
    assert sizes == [1, 1, 1]
    assert not np.array_equal(rounded, exact)
    assert cosines(rounded, exact).diagonal().min() > 0.999
