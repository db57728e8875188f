"""BrushNet's network: a UNet without attention, whose every layer adds to the same one of another.

Attributes have the names that the published checkpoints give their weights.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
from diffusers import UNet2DConditionModel
from diffusers.models.resnet import ResnetBlock2D
from safetensors.torch import load_file
from torch import Tensor, nn

from vlb.errors import VlbError
from vlb.store.files import read_json

_SHARED_WITH_A_UNET = (
    "block_out_channels",
    "layers_per_block",
    "down_block_types",
    "up_block_types",
    "downsample_padding",
    "flip_sin_to_cos",
    "freq_shift",
    "act_fn",
    "norm_num_groups",
    "norm_eps",
)


def load_branch(folder: Path) -> "Branch":
    config = read_json(folder / "config.json")
    if config.get("_class_name") != "BrushNetModel":
        raise VlbError(
            f"{folder} is not a BrushNet checkpoint: its config.json names another class"
        )
    blocks = {*config["down_block_types"], config["mid_block_type"], *config["up_block_types"]}
    if blocks != {"DownBlock2D", "MidBlock2D", "UpBlock2D"} or config.get("addition_embed_type"):
        raise VlbError(
            f"{folder} is not BrushNet for Stable Diffusion 1.5; "
            "that for SDXL and PowerPaint v2 need a plug-in"
        )
    with torch.device("meta"):
        branch = Branch(config)
    branch.load_state_dict(load_file(folder / "diffusion_pytorch_model.safetensors"), assign=True)
    return branch.eval()


class Branch(nn.Module):
    condition: Tensor
    """Set before each call of the pipeline: one for each picture."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        unet_class: Any = UNet2DConditionModel
        unet = unet_class(
            in_channels=config["in_channels"] + config["conditioning_channels"],
            mid_block_type=None,
            **{name: config[name] for name in _SHARED_WITH_A_UNET},
        )
        self.conv_in_condition, self.time_proj = unet.conv_in, unet.time_proj
        self.time_embedding = unet.time_embedding
        self.down_blocks, self.up_blocks = unet.down_blocks, unet.up_blocks
        first, *_, deepest = self._channels = list(config["block_out_channels"])
        resnets = (
            ResnetBlock2D(
                in_channels=deepest,
                temb_channels=4 * first,
                eps=config["norm_eps"],
                groups=config["norm_num_groups"],
                non_linearity=config["act_fn"],
                output_scale_factor=config["mid_block_scale_factor"],
            )
            for _ in range(2)
        )
        self.mid_block: Any = nn.ModuleDict({"resnets": nn.ModuleList(resnets)})
        self.brushnet_down_blocks = _taps([first, *_channels_of(self.down_blocks)])
        (self.brushnet_mid_block,) = _taps([deepest])
        self.brushnet_up_blocks = _taps(_channels_of(self.up_blocks))

    def forward(self, latents: Tensor, timestep: Tensor) -> list[Tensor]:
        """What to add to the UNet, in the order in which its layers run."""
        time = self.time_embedding(self.time_proj(timestep.expand(len(latents))).to(latents.dtype))
        # With guidance, the pipeline runs every picture twice.
        condition = self.condition.repeat(len(latents) // len(self.condition), 1, 1, 1)
        down = [self.conv_in_condition(torch.cat([latents, condition], dim=1))]
        for block in self.down_blocks:
            down += block(down[-1], time)[1]
        middle = down[-1]
        for resnet in self.mid_block["resnets"]:
            middle = resnet(middle, time)
        skips, up = list(down), [middle]
        for block in self.up_blocks:
            for resnet in block.resnets:
                up.append(resnet(torch.cat([up[-1], skips.pop()], dim=1), time))
            for upsampler in block.upsamplers or ():
                up.append(upsampler(up[-1], skips[-1].shape[2:]))
        taps = [*self.brushnet_down_blocks, self.brushnet_mid_block, *self.brushnet_up_blocks]
        return [tap(features) for tap, features in zip(taps, [*down, *up], strict=True)]

    def steer(self, unet: Any, scale: float) -> None:
        """Becomes a part of the UNet, and so moves between devices with it."""
        if unet.config.in_channels != 4 or list(unet.config.block_out_channels) != self._channels:
            raise VlbError("BrushNet's base must be a Stable Diffusion 1.5 text-to-image pipeline")
        unet.brushnet = self
        timestep, additions = torch.empty(0), list[Tensor]()

        def note_timestep(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            nonlocal timestep
            timestep = inputs[1]

        # Not before the UNet's own call, since an offloaded UNet reaches the GPU only within it.
        def run(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            additions[:] = self(inputs[0], timestep.to(inputs[0].device))

        def added(features: Tensor) -> Tensor:
            return features + scale * additions.pop(0)

        # The first addition goes into the first block, but not into the skip connection beside it.
        def add_to_input(_: nn.Module, inputs: Any, named: dict[str, Any]) -> Any:
            return inputs, named | {"hidden_states": added(named["hidden_states"])}

        def add_to_output(_: nn.Module, inputs: Any, output: Any) -> Any:
            return (added(output[0]),) if isinstance(output, tuple) else added(output)

        unet.register_forward_pre_hook(note_timestep)
        unet.conv_in.register_forward_pre_hook(run)
        unet.down_blocks[0].register_forward_pre_hook(add_to_input, with_kwargs=True)
        for layer in [*_layers_of(unet.down_blocks), unet.mid_block, *_layers_of(unet.up_blocks)]:
            layer.register_forward_hook(add_to_output)


def _layers_of(blocks: Iterable[Any]) -> Iterator[Any]:
    """The module that ends each layer, and each change of size."""
    for block in blocks:
        yield from getattr(block, "attentions", block.resnets)
        yield from getattr(block, "downsamplers", None) or getattr(block, "upsamplers", None) or ()


def _channels_of(blocks: Iterable[Any]) -> list[int]:
    return [layer.out_channels for layer in _layers_of(blocks)]


def _taps(channels: Iterable[int]) -> nn.ModuleList:
    return nn.ModuleList(nn.Conv2d(count, count, kernel_size=1) for count in channels)
