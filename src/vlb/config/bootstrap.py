"""Settings of variant making: planner, editors, masks, gates and judge."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from vlb.config.base import (
    LocalFile,
    LocalFolder,
    Name,
    OneOrMany,
    Settings,
    WeightSource,
    plugin_of,
    problem_at,
    shorthand_for,
    validate,
)
from vlb.config.entailment import EntailmentGate
from vlb.config.models import Device, Encoder, Plugged, Weights
from vlb.errors import VlbError
from vlb.recipes import Recipe
from vlb.registry import OPERATORS

Share = Annotated[float, Field(ge=0, le=1)]
Offload = Literal["auto", "none", "models", "layers"]
RULES = "rules"
CLIP = "openai/clip-vit-base-patch32"


class CutoutSource(Settings):
    """Annotated photographs to cut objects from."""

    instances: LocalFile
    """A COCO instances file with masks."""
    images: LocalFolder
    """The folder of its images."""


class CompositeEditor(Settings):
    """The light editor: pasted cut-outs and patch-based fill, on any CPU."""

    backend: Literal["composite"] = "composite"
    cutouts: CutoutSource | None = None
    """By default the benchmark's own annotations, else the demo's."""


class DiffusionEditor(Weights):
    steps: PositiveInt = 45
    """Denoising steps."""
    guidance: float | None = None
    """By default PowerPaint uses 7.5 to add and 10 otherwise, and a pipeline uses its own."""
    resolution: PositiveInt | Literal["native"] = 512
    """The shorter side at which the pipeline paints, or `native` for what it was made for."""
    variant: str | None = None
    """The variant of the weight files, such as `fp16`."""
    device: Device = "auto"
    """`auto` uses CUDA, in half precision, where there is one."""
    batch_size: PositiveInt = 4
    """The most edits painted together."""
    offload: Offload = "auto"
    """What waits in the host's memory until it runs: whole `models`, or single `layers`, which is
    slow. `auto` offloads as little as the GPU allows."""


class DiffusersEditor(DiffusionEditor):
    """Any inpainting pipeline of diffusers."""

    backend: Literal["diffusers"]
    pipeline: str = "DiffusionPipeline"
    """An inpainting pipeline's class. By default the one that the checkpoint names."""
    arguments: dict[str, Any] = {}
    """Further arguments of each call."""


class PowerPaintEditor(DiffusionEditor):
    """PowerPaint v1, the paper's editor."""

    backend: Literal["powerpaint"]
    model: WeightSource = "JunhaoZhuang/PowerPaint-v1"
    """A hub id or folder with PowerPaint's UNet and text encoder."""
    base: WeightSource = "stable-diffusion-v1-5/stable-diffusion-inpainting"
    """The Stable Diffusion 1.5 inpainting pipeline that they are loaded into."""
    variant: str | None = "fp16"
    """The variant of the base's weight files."""


class BrushNetEditor(DiffusionEditor):
    """BrushNet for Stable Diffusion 1.5, the editor of the paper's ablation."""

    backend: Literal["brushnet"]
    model: WeightSource
    """A folder or hub id with the authors' `config.json` and `diffusion_pytorch_model.safetensors`,
    such as their `random_mask_brushnet_ckpt`."""
    base: WeightSource = "stable-diffusion-v1-5/stable-diffusion-v1-5"
    """The Stable Diffusion 1.5 text-to-image pipeline that it steers."""
    variant: str | None = "fp16"
    """The variant of the base's weight files."""
    conditioning_scale: PositiveFloat = 1.0
    """How strongly it steers."""


class PluginEditor(Plugged):
    """An editor that another package adds."""

    plugin: Annotated[str, plugin_of("editors")]
    """Its name among the entry points `vlb.editors`."""
    weights: dict[str, Annotated[Weights, shorthand_for("model")]] = {}
    """Models to download and pin. Each one's folder goes to the class as that argument."""


EditorSettings = (
    CompositeEditor | DiffusersEditor | PowerPaintEditor | BrushNetEditor | PluginEditor
)
Editor = Annotated[EditorSettings, Field(discriminator="backend"), shorthand_for("backend")]


class Detector(Weights):
    """Finds the objects to protect in images that have no annotations."""

    model: WeightSource = "facebook/detr-resnet-50"
    """A hub id or folder of a transformers object detector."""
    threshold: Share = 0.3
    """Edits avoid detections with at least this confidence."""
    sure: Share = 0.9
    """Detections with at least this confidence count as true."""
    device: Device = "auto"
    """Where it runs."""


class Masks(Weights):
    """Where object outlines come from."""

    backend: Literal["annotations", "sam", "boxes"] = "annotations"
    """`annotations` turns to SAM for images that have none; `sam` also lets a model planner
    remove SAM's segments from annotated images; `boxes` never loads SAM."""
    model: WeightSource = "facebook/sam-vit-base"
    """A hub id or folder of SAM for transformers."""
    checkpoint: LocalFile | None = None
    """One of Meta's `.pth` files, used through segment-anything in place of `model`."""
    points_per_side: PositiveInt = 16
    """The grid of prompts for automatic masks."""
    device: Device = "auto"
    """Where it runs."""


class ClipScoreGate(Encoder):
    """An added object must look like its name, and a removed one must not."""

    name: Literal["clipscore"]
    model: WeightSource = CLIP
    """A CLIP or SigLIP model."""
    threshold: float | None = None
    """100 times the cosine. Known for CLIP and SigLIP base; required for other encoders."""


class AestheticGate(Encoder):
    """An outpainted image must not look much worse than its original."""

    name: Literal["aesthetic"]
    model: WeightSource = CLIP
    """A CLIP or SigLIP model."""
    max_drop: Share = 0.5
    """The largest allowed fall of the score, which runs from 0 to 1."""


class DetectorGate(Settings):
    """The detector must find the same asked-about objects before and after an edit."""

    name: Literal["detector"]
    change: Share = 0.4
    """The change in confidence that counts as an object appearing or vanishing."""


GateSettings = ClipScoreGate | AestheticGate | DetectorGate | EntailmentGate
Gate = Annotated[GateSettings, Field(discriminator="name"), shorthand_for("name")]


class Recogniser(Encoder):
    """A cut-out is pasted only if this model classifies it correctly on a grey background."""

    model: WeightSource = "google/siglip-base-patch16-224"
    """A CLIP or SigLIP model."""
    sure: Share = 0.9
    """The lowest accepted probability of the right class."""


class Verification(Settings):
    """The models that check cut-outs and the labels of counterfactuals."""

    recogniser: Annotated[Recogniser, shorthand_for("model")] = Recogniser()
    """Chooses the cut-outs."""
    added: Share = 0.97
    """The confidence with which `detector` must find an added object."""
    seen: Share = 0.5
    """From this confidence up it has seen an object in the original: one that is to be erased
    must reach it, and one that is to be added must not."""
    gone: Share = 0.2
    """Its confidence in an erased object must fall under this."""
    resolution: PositiveInt = 480
    """The shorter side of the detector's input. More finds smaller objects, and takes longer."""


class Judge(Settings):
    """The model that decides whether a variant keeps its answer."""

    model: Name
    """The name of an entry in `models`."""
    method: Literal["verdict", "paired"] = "verdict"
    """`verdict` asks whether the answer holds; `paired` asks the question before and after."""
    max_drop: PositiveFloat = 0.2
    """For `paired`: the largest allowed fall in the probability of the right answer."""
    max_tokens: PositiveInt = 48
    """For `verdict`: room for the verdict and its reason."""
    counterfactuals: bool = True
    """With `false`, guards and gates alone select the counterfactuals and their shams.
    `permute` counts as one only when it stands alone."""

    def sees(self, recipe: Recipe) -> bool:
        return recipe.needs_judge and (self.counterfactuals or not recipe.is_paired)


_OFF = ("none", "None", False)


def _none_or_verification(value: Any) -> Any:
    if value in _OFF:
        return None
    return {} if value is True else value


def _none_or_judge(value: Any) -> Any:
    if value in _OFF:
        return None
    return {"model": value} if isinstance(value, str) else value


class Bootstrap(Settings):
    """How variants are made and checked."""

    planner: Name = RULES
    """`rules`, or the name of an entry in `models`."""
    planner_boxes: Literal["auto", "thousandths", "pixels"] = "auto"
    """How a planner model gives boxes. `auto` is pixels for Qwen2.5-VL, else thousandths."""
    editor: Editor = CompositeEditor()
    """What paints V1, V2 and V3."""
    editors: dict[Name, Editor] = {}
    """Further editors. Each repeats the visual recipes as `RECIPE@NAME`."""
    detector: Annotated[Detector, shorthand_for("model")] = Detector()
    """For images without annotations, for `verify` and for the `detector` gate."""
    masks: Annotated[Masks, shorthand_for("backend")] = Masks()
    """Where object outlines come from."""
    gates: Annotated[list[Gate], OneOrMany] = []
    """Any of `clipscore`, `aesthetic`, `detector` and `entailment`, by name or with settings."""
    verify: Annotated[Verification | None, BeforeValidator(_none_or_verification)] = Verification()
    """With `none`, or without torch, no model checks cut-outs or counterfactuals."""
    judge: Annotated[Judge | None, BeforeValidator(_none_or_judge)] = None
    """With `none`, guards and gates alone select the variants."""
    attempts: Annotated[int, Field(ge=1, le=20)] = 5
    """Attempts at each variant before the original is used instead."""
    outpaint_ratio: Annotated[float, Field(gt=1, le=3)] = 1.5
    """How much V3 lengthens each side."""
    operators: dict[str, dict[str, Any]] = {}
    """The settings of single operators, by name."""
    prompts: LocalFolder | None = None
    """A folder of templates that replace the planner's and judge's of the same name."""
    local_fid: Annotated[Encoder | None, shorthand_for("model")] = None
    """The image encoder for Local-FID. By default the `clipscore` gate's, if there is one."""

    @model_validator(mode="after")
    def _one_cutout_source(self) -> "Bootstrap":
        if len({editor.cutouts for editor in self.composite_editors}) > 1:
            raise problem_at("editors", "editors share their plans, so also their 'cutouts'")
        return self

    @field_validator("operators")
    @classmethod
    def _operators_take_them(cls, given: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        for name, settings in given.items():
            try:
                validate(OPERATORS[name].settings_type, settings)
            except VlbError as error:
                raise problem_at(name, str(error)) from None
        return given

    @property
    def all_editors(self) -> list[EditorSettings]:
        return [self.editor, *self.editors.values()]

    @property
    def composite_editors(self) -> list[CompositeEditor]:
        return [editor for editor in self.all_editors if isinstance(editor, CompositeEditor)]

    @property
    def fid_encoder(self) -> Encoder | None:
        gate = next((gate for gate in self.gates if isinstance(gate, ClipScoreGate)), None)
        return self.local_fid or gate
