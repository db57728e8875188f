"""Runs the costly parts of DETR in bfloat16, for a CPU that has it."""

from itertools import pairwise
from typing import Any

from vlb.errors import require

_BATCH_NORM_EPSILON = 1e-5


def use_bfloat16(detr: Any) -> None:
    """Converts the backbone and the encoder's linear layers.

    The rest takes little time, and in bfloat16 it would double the error of a confidence.
    """
    nn = require("torch", "models").nn
    backbone = detr.model.backbone.model
    _fold_batch_norms(backbone, nn)
    linears = [part for part in detr.model.encoder.modules() if isinstance(part, nn.Linear)]
    for part in (backbone, *linears):
        part.bfloat16()
        part.register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())
    for linear in linears:
        linear.register_forward_hook(lambda _, __, output: output.float())
    detr.model.backbone.register_forward_hook(
        lambda _, __, maps: [(features.float(), mask) for features, mask in maps]
    )


def _fold_batch_norms(backbone: Any, nn: Any) -> None:
    """Merges each frozen batch norm into the convolution before it."""
    for parent in list(backbone.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__ == "DetrFrozenBatchNorm2d":
                statistics = (norm.running_mean, norm.running_var, _BATCH_NORM_EPSILON)
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight, conv.bias, *statistics, norm.weight, norm.bias
                )
                setattr(parent, name, nn.Identity())
