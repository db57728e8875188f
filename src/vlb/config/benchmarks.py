"""Settings of a benchmark: where it comes from, how it is asked and how replies are read."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PositiveInt,
    Tag,
    model_validator,
)

from vlb import plugins
from vlb.config.base import (
    LocalFile,
    LocalFolder,
    LocalPath,
    Name,
    OneOrMany,
    Settings,
    WeightSource,
    problem_at,
    shorthand_for,
)
from vlb.config.bootstrap import Detector, Masks, Share
from vlb.config.frozen import Frozen
from vlb.config.models import Device, Encoder, TransformersModel
from vlb.config.prompt import Parser, Prompt
from vlb.errors import did_you_mean

FoilTask = Literal["T1", "T2_nouns", "T2_words", "T3"]
FoilTasks = Annotated[list[FoilTask], OneOrMany, Field(min_length=1)]
FOIL_TASKS: tuple[FoilTask, ...] = ("T1", "T2_nouns", "T2_words", "T3")


RUN_KEYS = frozenset({"prompt", "parser", "variants", "grader", "grades"})
"""These say how a benchmark is run, and shape none of its samples."""
_FORMATS = "tsv parquet csv jsonl xlsx pope foil valse mme demon owleval captions".split()


class BenchmarkBase(Settings):
    images: LocalFolder | None = None
    """The folder of the images."""
    instances: LocalFile | None = None
    """A COCO instances file. For an import it tells the guards where objects are."""
    limit: PositiveInt | None = None
    """Keep this many images, from the front of a seeded order."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Seeds the choice of images and questions. Variants have their own `seeds`."""
    annotation_frame: Literal["upright", "stored"] = "upright"
    """Whether annotations were drawn after or before an EXIF turn, where sizes do not tell."""
    variants: Annotated[list[str] | None, OneOrMany] = None
    """Replaces the top-level `variants` for this benchmark."""
    prompt: Prompt = Prompt()
    """How its questions are put."""
    parser: Parser = "careful"
    """`official` reproduces the benchmark's own scorer, flaws included."""


class Labeller(Settings):
    """Labels photographs that have no annotations."""

    model: WeightSource | None = None
    """A detector. By default DETR ResNet-50, or OWL-ViT when `categories` are given."""
    revision: str | None = None
    """A hub branch, tag or commit."""
    sure: Share | None = None
    """From this confidence up an object is there. By default 0.95, or 0.3 with `categories`."""
    unsure: Annotated[float | None, Field(ge=0.02, le=1)] = None
    """From here up to `sure` it is never asked about. By default 0.1, or 0.02 with `categories`."""
    masks: Annotated[Masks, shorthand_for("backend")] = Masks()
    """`boxes` skips SAM, at the price of cut-outs and of room for edits."""
    device: Device = "auto"
    """Where the detector runs."""

    def detector(self, open_vocabulary: bool) -> Detector:
        model, sure, unsure = (
            ("google/owlvit-base-patch32", 0.3, 0.02)
            if open_vocabulary
            else (Detector().model, 0.95, 0.1)
        )
        sure = sure if self.sure is None else self.sure
        return Detector(
            model=self.model or model,
            revision=self.revision,
            device=self.device,
            sure=sure,
            threshold=min(sure, self.unsure or unsure),
        )


class CocoBuild(BenchmarkBase):
    dataset: Literal["demo", "coco2014", "coco2017", "coco2014_train", "coco2017_train"] | None = (
        None
    )
    """A known COCO-format source, in place of `instances` and `captions`."""
    captions: LocalFile | None = None
    """A COCO captions file."""
    min_area: Share = 0
    """Objects smaller than this share of the image are not asked about."""

    @model_validator(mode="after")
    def _one_source(self) -> "CocoBuild":
        if self.dataset and (self.instances or self.captions):
            raise problem_at("dataset", "give either this or 'instances' and 'captions'")
        if self.captions and not self.instances:
            raise problem_at("instances", "this key is required with 'captions'")
        if not (self.dataset or self.instances or self.images):
            raise problem_at("instances", "this key is required, unless 'dataset' is given")
        return self


class PopeBuild(CocoBuild):
    """POPE, built from photographs. Without annotations they are labelled first."""

    build: Literal["pope"]
    splits: Annotated[
        list[Literal["random", "popular", "adversarial", "balanced"]],
        OneOrMany,
        Field(min_length=1),
    ] = ["random", "popular", "adversarial"]
    """How the absent objects are chosen. `balanced` cannot be answered from the text alone."""
    min_objects: PositiveInt = 3
    """Images with fewer different objects are dropped, and counted."""
    positives: PositiveInt = 3
    """The most present objects asked per image. Each comes with one absent object."""
    frequencies: Literal["file", "sample"] = "file"
    """Count objects in the whole file, or in the sampled images as the original does."""
    crowds: bool = True
    """Whether a crowd region can make an object a positive."""
    objects: LocalFile | None = None
    """Without annotations: a table of `image`, `objects` and optionally `group`."""
    categories: Annotated[list[str], OneOrMany] = []
    """Without annotations: your own objects, for an open-vocabulary detector to look for."""
    labeller: Labeller = Labeller()
    """Without annotations: the detector and its thresholds."""

    @model_validator(mode="after")
    def _labels_from_one_place(self) -> "PopeBuild":
        given = [
            key for key in ("dataset", "instances", "objects", "categories") if getattr(self, key)
        ]
        if len(given) > 1:
            raise problem_at(given[1], f"give either this or '{given[0]}'")
        return self

    @property
    def needs_labels(self) -> bool:
        return not (self.dataset or self.instances)


class Miner(Settings):
    """Picks the hardest foil of each caption. Give one of the two."""

    captioner: Name | None = None
    """An entry of `models`, on the transformers back end, whose likelihood ranks the foils."""
    embedder: Annotated[Encoder | None, shorthand_for("model")] = None
    """A CLIP or SigLIP model whose similarity ranks them."""

    @model_validator(mode="after")
    def _exactly_one(self) -> "Miner":
        if (self.captioner is None) == (self.embedder is None):
            raise ValueError("give either 'captioner' or 'embedder'")
        return self


class FoilBuild(CocoBuild):
    """FOIL, built from annotated and captioned photographs."""

    build: Literal["foil"]
    splits: Annotated[
        list[Literal["train", "test", "balanced"]], OneOrMany, Field(min_length=1)
    ] = ["test"]
    """`train` and `test` share no word pair. `balanced` is filtered against text-only scorers."""
    tasks: FoilTasks = list(FOIL_TASKS)
    """Detect the foil, find its word among nouns or among all words, and correct it."""
    miner: Miner | None = None
    """Without one, each caption's foil is a seeded pick."""
    filters: Annotated[list[WeightSource], OneOrMany] = ["openai-community/gpt2"]
    """The language models that `balanced` is filtered against, beside a trigram model."""
    filter_device: Device = "auto"
    """Where they run."""

    @model_validator(mode="after")
    def _has_captions(self) -> "FoilBuild":
        if not (self.dataset or self.captions):
            raise problem_at("captions", "FOIL needs 'instances' and this key")
        return self

    @property
    def filter_models(self) -> list[TransformersModel]:
        names = self.filters if "balanced" in self.splits else []
        return [
            TransformersModel(
                backend="transformers", model=name, device=self.filter_device, batch_size=64
            )
            for name in names
        ]


def _known_format(name: str) -> str:
    known = [*_FORMATS, *plugins.installed("readers")]
    if name not in known:
        raise ValueError(f"unknown value '{name}'; {did_you_mean(name, known)}")
    return name


class Imported(BenchmarkBase):
    """A known download, or files of your own."""

    dataset: (
        Literal[
            "pope",
            "foil",
            "mme",
            "mmbench",
            "mmbench_v11",
            "seed",
            "coco_caption",
            "owleval",
            "demon",
        ]
        | None
    ) = None
    """A known download, in place of `format` and `path`."""
    format: Annotated[str, AfterValidator(_known_format)] | None = None
    """How to read `path`: `tsv`, `parquet`, `csv`, `jsonl`, `xlsx`, `pope`, `foil`, `valse`,
    `mme`, `demon`, `owleval`, `captions`, or a plug-in's name."""
    path: LocalPath | None = None
    """A file, a folder, or a zip archive of a folder."""
    protocol: Literal["generic", "pope", "mme", "mmbench", "seed", "captions"] | None = None
    """For a table: whose prompt and scoring to use. By default its columns tell."""
    splits: Annotated[list[str] | None, OneOrMany] = None
    """The subsets to keep. By default, all."""
    fraction: Annotated[float, Field(gt=0, le=1)] = 1
    """Keep this share of the images, from the front of the same order as `limit`."""
    missing_images: Literal["error", "skip"] = "error"
    """`skip` drops, and counts, the samples whose image file is not there."""
    circular: bool = False
    """Add every rotation of the options to a table that has none."""
    tasks: FoilTasks = list(FOIL_TASKS)
    """For FOIL and VALSE: which tasks to ask."""
    grader: Name | None = None
    """An entry of `models` that grades open replies from A to D."""
    grades: LocalFile | None = None
    """In place of a grader: a table of `model`, `id` and `grade` from people."""

    @model_validator(mode="before")
    @classmethod
    def _annotations_need_a_build(cls, data: Any) -> Any:
        if isinstance(data, dict) and re.fullmatch(
            r"demo|coco\d+(_train)?", str(data.get("dataset"))
        ):
            raise problem_at(
                "build", f"'{data['dataset']}' holds annotations: say 'pope' or 'foil'"
            )
        return data

    @model_validator(mode="after")
    def _one_source(self) -> "Imported":
        if self.dataset and (self.format or self.path):
            raise problem_at("dataset", "give either this or 'format' and 'path'")
        if not self.dataset and not (self.format and self.path):
            key = "path" if self.format else "format"
            raise problem_at(key, "this key is required, unless 'build' or 'dataset' is given")
        if self.grader and self.grades:
            raise problem_at("grades", "give either this or 'grader'")
        return self


def _source_kind(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return str(keys.get("build") or ("frozen" if "frozen" in keys else "import"))


def _known_build(value: Any) -> Any:
    if isinstance(value, dict) and (kind := _source_kind(value)) not in ("pope", "foil"):
        if "build" in value:
            raise problem_at(
                "build", f"unknown value '{kind}'; {did_you_mean(kind, ('pope', 'foil'))}"
            )
        # Otherwise the typo would be blamed on the first key that only a build has.
        if typo := next(iter(get_close_matches("build", map(str, value), n=1)), None):
            raise problem_at(typo, "unknown key; did you mean 'build'?")
    return value


BenchmarkSettings = PopeBuild | FoilBuild | Imported
Benchmark = Annotated[
    Annotated[PopeBuild, Tag("pope")]
    | Annotated[FoilBuild, Tag("foil")]
    | Annotated[Imported, Tag("import")]
    | Annotated[Frozen, Tag("frozen")],
    Discriminator(_source_kind),
    BeforeValidator(_known_build),
]
