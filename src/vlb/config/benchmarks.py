"""Settings of a benchmark: where it comes from, how it is asked and how replies are read."""

from operator import not_
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import (
    Field,
    PositiveInt,
    model_validator,
)

from vlb.config.base import (
    HUB_ID,
    LocalFile,
    LocalFolder,
    LocalPath,
    Name,
    NameIn,
    OneOrMany,
    Settings,
    WeightSource,
    problem_at,
    shorthand_for,
)
from vlb.config.bootstrap import Detector, Masks, Share
from vlb.config.models import Device, Weights
from vlb.config.prompt import Parser, Prompt
from vlb.hashing import digest
from vlb.records import Aggregate, MatchName
from vlb.registry import BENCHMARKS, DATASETS, READERS

if TYPE_CHECKING:
    from vlb.benchmarks.core.definition import Reader

AnswerFormat = Literal["auto", "letter", "text", "from_0", "from_1", "yes_no"]
RUN_KEYS = frozenset({"prompt", "parser", "variants", "grader", "grades", "extractor"})
"""These say how a benchmark is run, and shape none of its samples."""


class BenchmarkBase(Settings):
    images: LocalFolder | None = None
    """The folder of the images."""
    instances: LocalFile | None = None
    """A COCO instances file. For an import, it locates the objects that edits must avoid."""
    exhaustive: bool = True
    """`false` says that an object may be in an image without being annotated."""
    limit: PositiveInt | None = None
    """Keep this many images, chosen at random. A larger limit keeps the same ones, and more."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Seeds the choice of images and questions. Variants have their own `seeds`."""
    annotation_frame: Literal["upright", "stored"] = "upright"
    """Whether annotations were made after or before EXIF rotation, if their size fits both."""
    variants: Annotated[list[str] | None, OneOrMany] = None
    """Replaces the top-level `variants` for this benchmark."""
    prompt: Prompt = Prompt()
    """The prompt and generation settings."""
    parser: Parser = "careful"
    """`official` reproduces the benchmark's own scorer, flaws included."""
    extractor: Name | None = None
    """An entry of `models` that finds the answer in replies which the rules cannot read."""
    questions: PositiveInt | None = None
    """Like `limit`, but counted in questions. The last image keeps all of its questions."""

    @property
    def needs_labels(self) -> bool:
        """Whether its photographs must be annotated first."""
        return False

    def secrets(self) -> list[str]:
        """Returns the values from the environment that shape its samples. No file may hold them."""
        return []

    @property
    def chat_models(self) -> dict[str, str]:
        """The entries of `models` that it uses, by the key that names each."""
        return {}


class Build(BenchmarkBase):
    """Made by a builder."""

    build: str
    dataset: Annotated[str, NameIn(DATASETS, unless=lambda d: not d.holds_annotations)] | None = (
        None
    )
    """A known COCO-format source, in place of `instances` and `captions`."""
    is_drawn: ClassVar[bool] = False
    """Whether two seeds give questions that differ only by chance, id for id."""

    @property
    def weights(self) -> list[Weights]:
        """The models that the builder loads, beside its `chat_models`."""
        return []

    def without_models(self) -> Self:
        """Settings that use every image that these can, for downloading those."""
        return self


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


class CocoBuild(Build):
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


class PhotoBuild(CocoBuild):
    """Built from photographs. Without annotations they are labelled first."""

    objects: LocalFile | None = None
    """Without annotations: a table of `image`, `objects` and optionally `group`."""
    categories: Annotated[list[str], OneOrMany] = []
    """Without annotations: your own objects, for an open-vocabulary detector to look for."""
    labeller: Labeller = Labeller()
    """Without annotations: the detector and its thresholds."""

    @model_validator(mode="after")
    def _labels_from_one_place(self) -> "PhotoBuild":
        given = [
            key for key in ("dataset", "instances", "objects", "categories") if getattr(self, key)
        ]
        if len(given) > 1:
            raise problem_at(given[1], f"give either this or '{given[0]}'")
        return self

    @property
    def needs_labels(self) -> bool:
        return not (self.dataset or self.instances)


class Imported(BenchmarkBase):
    """A known download, or files of your own."""

    dataset: Annotated[str, NameIn(DATASETS, unless=lambda d: d.holds_annotations)] | None = None
    """A known download, in place of `format` and `path`."""
    format: Annotated[str, NameIn(READERS)] | None = None
    """How to read `path`. Plug-ins can add formats."""
    path: LocalPath | None = None
    """A file, a folder, or a zip archive of a folder."""
    protocol: Annotated[str, NameIn(BENCHMARKS)] | None = None
    """For a table: whose prompt and scoring to use. By default it is inferred from the columns."""
    splits: Annotated[list[str] | None, OneOrMany] = None
    """The subsets to keep. By default, all."""
    fraction: Annotated[float, Field(gt=0, le=1)] = 1
    """Like `limit`, but as a share of the images."""
    missing_images: Literal["error", "skip"] = "error"
    """`skip` drops, and counts, the samples whose image file is not there."""
    grader: Name | None = None
    """An entry of `models` that grades open replies from A to D."""
    grades: LocalFile | None = None
    """In place of a grader: a table of `model`, `id` and `grade` from people."""

    @model_validator(mode="after")
    def _one_source(self) -> "Imported":
        if self.dataset and (self.format or self.path):
            raise problem_at("dataset", "give either this or 'format' and 'path'")
        if self.hub_table and (self.dataset or self.format or self.path):
            raise problem_at("hub", "give this in place of 'dataset', 'format' and 'path'")
        if not (self.dataset or self.hub_table or (self.format and self.path)):
            key = "path" if self.format else "format"
            raise problem_at(
                key, "this key is required, unless 'build', 'dataset' or 'hub' is given"
            )
        if self.grader and self.grades:
            raise problem_at("grades", "give either this or 'grader'")
        fixed, protocol = BENCHMARKS.get(self.reader.protocol), BENCHMARKS.get(self.known_protocol)
        if fixed and not isinstance(protocol, type(fixed)):
            raise problem_at("protocol", f"the format '{self.reader.name}' does not use this key")
        if self.parser == "official" and protocol and not protocol.official:
            raise problem_at("parser", f"a {protocol.name} benchmark has no official parser")
        if (self.grader or self.grades) and protocol and not protocol.takes_grades:
            key = "grader" if self.grader else "grades"
            raise problem_at(key, f"a {protocol.name} benchmark does not use this key")
        return self

    @property
    def hub_table(self) -> "HubTable | None":
        return None

    @property
    def reader(self) -> "Reader":
        if self.hub_table:
            return READERS["parquet"]
        return READERS[DATASETS[self.dataset].format if self.dataset else str(self.format)]

    @property
    def known_protocol(self) -> str | None:
        """None where only the files can tell."""
        downloaded = DATASETS[self.dataset].protocol if self.dataset else None
        return self.protocol or downloaded or self.reader.protocol

    @property
    def chat_models(self) -> dict[str, str]:
        return {"grader": self.grader} if self.grader else {}


class HubTable(Settings):
    """A data set on the Hugging Face hub."""

    id: Annotated[str, Field(pattern=f"^{HUB_ID}$")]
    """Such as `org/name`."""
    config: str | list[str] | None = None
    """One or several. By default the data set's only or default one."""
    split: Annotated[list[str] | None, OneOrMany] = None
    """One or several. By default the only one."""
    revision: str | None = None
    """A branch, tag or commit. The commit that it names is pinned at the first download."""

    @property
    def folder(self) -> str:
        return f"{self.id.replace('/', '--')}-{digest(self.model_dump())[:8]}"


class Columns(Settings):
    """The table's own name for each column. Unset ones are looked for under the usual names."""

    question: str | None = None
    """The question."""
    answer: str | None = None
    """The right answer, or a list of references."""
    image: str | Annotated[list[str], Field(min_length=1, max_length=32)] | None = None
    """A file's name or the image itself; or one column for each of `<image 1>`, `<image 2>`, …"""
    options: str | Annotated[list[str], Field(min_length=2, max_length=26)] | None = None
    """A list of the options, or one column for each."""
    id: str | None = None
    """The sample's id, which files of replies refer to."""
    category: str | None = None
    """The subset."""
    hint: str | None = None
    """Text that is shown before the question."""
    group: str | None = None
    """Shared by images that are not independent."""


class TableImport(Imported):
    """A table of questions: a known download, or a file of your own."""

    circular: bool = False
    """Add every rotation of the options to a table that has none."""
    shuffled: bool = Field(default=False, exclude_if=not_)
    """Declares that each question's options were put in a random order before it was published.
    The leak test of option order can then give evidence, and not only a suspicion."""
    match: MatchName | None = Field(default=None, exclude_if=not_)
    """How an open answer is credited: as the same text, as a reply that holds the reference, as
    the same number, or as an equal formula. By default numbers compare as numbers, and the rest as
    text."""
    aggregate: Aggregate | None = Field(default=None, exclude_if=not_)
    """`mean_of_subsets` makes the headline the unweighted mean of the subsets' accuracies."""
    hub: Annotated[HubTable | None, shorthand_for("id")] = None
    """A data set on the Hugging Face hub, in place of `format` and `path`."""
    columns: Columns = Columns()
    """Which column holds what."""
    answer_format: AnswerFormat = "auto"
    """Whether an answer is an option's letter, its text, or its position from 0 or from 1.
    `yes_no` reads 1 and true as yes, and 0 and false as no. Where a table has no options, `letter`
    makes its questions choices, and `text` keeps them open."""
    bad_rows: Literal["error", "skip"] = "error"
    """`skip` leaves out, and counts, the rows and images that cannot be read."""

    @property
    def hub_table(self) -> HubTable | None:
        return self.hub
