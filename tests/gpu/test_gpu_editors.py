"""Each diffusion editor in half precision, whole on the GPU and offloaded."""

import numpy as np
import pytest
import torch
from support.samples import config_of
from support.tiny_editors import job, save_editor, shrink_qwen_s_view

from vlb.models.editors.diffusion import Diffusion
from vlb.models.editors.painter import make_editor

pytestmark = pytest.mark.gpu
HALF_PRECISIONS = {
    **dict.fromkeys(("diffusers", "powerpaint", "brushnet", "sdxl"), torch.float16),
    **dict.fromkeys(("kontext", "qwen"), torch.bfloat16),
}


@pytest.mark.parametrize("name", HALF_PRECISIONS)
def test_an_editor_paints_the_same_however_it_is_offloaded(
    name, device, workspace, tmp_path, monkeypatch
):
    if device == "cpu":
        shrink_qwen_s_view(monkeypatch)
        # A rehearsal, too, should find a tensor of the wrong type.
        choose = Diffusion._dtype
        monkeypatch.setattr(Diffusion, "_dtype", lambda self, on_cuda: choose(self, on_cuda=True))
    saved = save_editor(name, tmp_path / name)
    # Two calls, since a model must come back after it was offloaded.
    jobs = [job("add"), job("outpaint", box=(12, 6, 56, 36))]
    frames = {}
    for offload in ("auto", "models", "layers"):
        config = config_of(bootstrap={"editor": saved | {"device": device, "offload": offload}})
        editor = make_editor(config.bootstrap.editor, workspace, [])
        painted = editor.paint(jobs)
        assert all(isinstance(frame, np.ndarray) for frame in painted), painted
        frames[offload] = np.array(painted, dtype=int)
        denoiser = getattr(editor._pipeline, "unet", None) or editor._pipeline.transformer
        assert denoiser.dtype == HALF_PRECISIONS[name]
        home = torch.device(device).type if offload == "auto" else "cpu"
        assert next(denoiser.parameters()).device.type == home
    assert np.abs(frames["auto"][0] - jobs[0].pixels)[jobs[0].mask].mean() > 10
    for offload in ("models", "layers"):
        assert np.abs(frames[offload] - frames["auto"]).mean() < 1
