"""Puts a diffusers pipeline on its device, or as much of it at a time as fits."""

from collections.abc import Sequence
from typing import Any

from vlb.config.bootstrap import Offload
from vlb.errors import require
from vlb.progress import log

# For activations, and for the gates that share the GPU.
_HEADROOM_BYTES = 5_000_000_000


def least_offload(model_bytes: Sequence[int], free_bytes: int) -> Offload:
    room = free_bytes - _HEADROOM_BYTES
    if sum(model_bytes) <= room:
        return "none"
    return "models" if max(model_bytes) <= room else "layers"


def place(pipeline: Any, device: str, offload: Offload) -> None:
    torch = require("torch", "edit")
    if offload == "auto" and device.startswith("cuda"):
        models = (x for x in pipeline.components.values() if isinstance(x, torch.nn.Module))
        sizes = [sum(tensor.nbytes for tensor in model.parameters()) for model in models]
        free_bytes, _ = torch.cuda.mem_get_info(torch.device(device))
        offload = least_offload(sizes, free_bytes)
        log.info(
            "%.0f GB of weights, %.0f GB free: offload: %s",
            sum(sizes) / 1e9,
            free_bytes / 1e9,
            offload,
        )
    if offload == "models":
        pipeline.enable_model_cpu_offload(device=device)
    elif offload == "layers":
        # Not `enable_sequential_cpu_offload`, which fails with torch 2.16 and accelerate 1.16.
        pipeline.enable_group_offload(torch.device(device), offload_type="leaf_level")
    else:
        pipeline.to(device)
