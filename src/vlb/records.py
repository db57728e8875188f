"""The records that stages exchange and store. docs/formats.md describes them for readers."""

from collections.abc import Callable, Iterable
from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from vlb.grouping import group_by

Kind = Literal["yes_no", "choice", "word", "open"]
Operator = str
EditTask = Literal["add", "remove", "outpaint"]
Status = Literal["accepted", "fallback", "not_applicable"]
ReplyStatus = Literal["ok", "truncated", "refused", "error"]
Box = tuple[int, int, int, int]
"""x, y, width and height in pixels of the stored, upright image."""

ORIGINAL = "original"
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
GRADES = ("A", "B", "C", "D")
TASKS: dict[Operator, EditTask] = {
    **dict.fromkeys(("V1", "add", "add_sham"), "add"),
    **dict.fromkeys(("V2", "erase", "erase_sham"), "remove"),
    "V3": "outpaint",
}
"""What an editor does for each operator that needs one."""


def _omitted_when_empty(factory: Callable[[], Any]) -> Any:
    return Field(default_factory=factory, exclude_if=not_)


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def to_json(self) -> str:
        return self.__pydantic_serializer__.to_json(self, exclude_none=True).decode()


class Stored(Record):
    """A record that stands alone in a file, and so carries its format version."""

    version: Literal[1] = 1


class TextPart(Record):
    text: str


class ImagePart(Record):
    image: str
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-f]{64}$")
    label: str | None = None
    """The option letter, when the picture is one of the choices."""


Part = TextPart | ImagePart


class Mask(Record):
    """A binary mask in COCO's compressed run-length form."""

    size: tuple[int, int]
    counts: str


class Region(Record):
    """An object in an image. An automatic segment has no label."""

    id: int | str
    label: str | None = None
    box: Box
    mask: Mask | None = None
    crowd: bool = _omitted_when_empty(bool)
    score: float | None = None
    """A detector's confidence; absent for an annotation."""


class Scene(Stored):
    """What is known about the content of one stored image."""

    sha256: str
    width: int
    height: int
    annotated: bool
    regions: list[Region] = []
    captions: list[str] = []
    licence: str | None = None


class Step(Record):
    """One operator's change. Image steps name the source image they were planned on."""

    operator: Operator
    planner: str
    image: str | None = None
    object: str | None = None
    box: Box | None = None
    region: int | str | None = None
    mask: Mask | None = None
    """The pixels to repaint, where no single region or box describes them."""
    cutout: str | None = None
    licence: str | None = None
    """That of the photograph which the cut-out comes from."""
    ratio: float | None = None
    editor: str | None = None
    captions: list[str] = _omitted_when_empty(list)
    """Model-written references for the edited image."""
    question: str | None = None
    """The one original question that the step rewrites, or whose answer it reverses."""
    text: str | None = None
    substitutions: dict[str, str] = _omitted_when_empty(dict)
    persona: str | None = None
    order: list[int] = _omitted_when_empty(list)
    """For each place of an option or image, the place that it came from."""

    @property
    def task(self) -> EditTask | None:
        return TASKS.get(self.operator)


class History(Record):
    recipe: str
    seed: int
    attempt: int
    """The accepted attempt; the number tried, for a fallback; 0 when not applicable."""
    status: Status
    steps: list[Step] = []
    reason: str | None = None


class Sample(Stored):
    id: str = Field(min_length=1)
    kind: Kind
    subset: str
    cluster: str
    unit: str
    parts: list[Part] = Field(min_length=1)
    options: list[str] = Field(default_factory=list)
    answers: list[str] = []
    meta: dict[str, Any] = {}
    hint: str | None = None
    previous: str | None = None
    """The id of the conversation's previous turn."""
    regions: list[Region] = _omitted_when_empty(list)
    """The annotations that the answer rests on."""
    groups: dict[str, str] = _omitted_when_empty(dict)
    candidates: list[str] = _omitted_when_empty(list)
    """The words that a `word` sample chooses among."""
    variant: History | None = None

    @model_validator(mode="after")
    def _answers_fit_the_kind(self) -> "Sample":
        kind = self.kind
        if kind == "choice" and not 2 <= len(self.options) <= len(LETTERS):
            raise ValueError(f"a choice needs 2 to 26 options, not {len(self.options)}")
        if kind in ("yes_no", "choice") and (wrong := set(self.answers).difference(self.labels)):
            raise ValueError(f"the answer '{min(wrong)}' is not one of {'/'.join(self.labels)}")
        return self

    @property
    def labels(self) -> list[str]:
        """Every possible answer of a closed question."""
        if self.kind == "yes_no":
            return ["yes", "no"]
        return list(LETTERS[: len(self.options)]) if self.kind == "choice" else self.candidates

    @property
    def images(self) -> list[ImagePart]:
        return [part for part in self.parts if isinstance(part, ImagePart)]

    @property
    def image_hashes(self) -> list[str]:
        return list(dict.fromkeys(part.sha256 for part in self.images if part.sha256))

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts if isinstance(part, TextPart))

    @property
    def answer_texts(self) -> list[str]:
        if self.kind == "choice":
            return [self.options[LETTERS.index(letter)] for letter in self.answers]
        return self.answers


class BenchmarkInfo(Stored):
    protocol: str
    """Names the benchmark's default prompt, parser and aggregates."""
    images: str | None = None
    """The image store, relative to the benchmark's folder."""
    original: str | None = None
    """For a variant: the folder of the benchmark that it was made from, likewise relative."""
    vocabulary: list[str] = _omitted_when_empty(list)
    """For FOIL: the words that can be swapped."""
    styles: dict[str, dict[str, Any]] = _omitted_when_empty(dict)
    """For a frozen benchmark: the prompt of each kind of sample."""
    counts: dict[str, int] = {}
    notes: list[str] = []


class Check(Record):
    name: str
    passed: bool
    reason: str | None = None
    value: float | None = None


class Attempt(Stored):
    """One try at one unit's variant, with every check it went through."""

    unit: str
    cluster: str
    recipe: str
    seed: int
    attempt: int
    steps: list[Step] = []
    checks: list[Check] = []
    samples: list[Sample] = _omitted_when_empty(list)

    @property
    def failure(self) -> Check | None:
        return next((check for check in self.checks if not check.passed), None)

    def checked(self, checks: Iterable[Check]) -> "Attempt":
        return self.model_copy(update={"checks": [*self.checks, *checks]})


class Prediction(Stored):
    id: str
    variant: str = ORIGINAL
    seed: int | None = None
    prompt: str | None = None
    reply: str
    status: ReplyStatus = "ok"
    detail: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    grade: str | None = None


def by_unit(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return group_by(samples, lambda sample: sample.unit)


def by_cluster(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return group_by(samples, lambda sample: sample.cluster)
