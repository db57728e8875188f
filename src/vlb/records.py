"""The records that stages exchange and store. docs/reference/formats.md describes them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from vlb import legacy
from vlb.grouping import group_by
from vlb.registry import OPERATORS

Kind = Literal["yes_no", "choice", "word", "open"]
MatchName = Literal["exact", "contains", "number", "math"]
Aggregate = Literal["mean_of_subsets"]
EditTask = Literal["add", "remove", "outpaint"]
Status = Literal["accepted", "fallback", "not_applicable"]
ReplyStatus = Literal["ok", "truncated", "refused", "error"]
Direction = Literal["left", "right", "above", "below"]
Box = tuple[int, int, int, int]
"""x, y, width and height in pixels of the stored, upright image."""
Size = tuple[int, int]
"""Width and height."""

ORIGINAL = "original"
GENERIC = "generic"
"""The protocol of a table that names none."""
DEALT_WITH = "dealt_with"
"""In `meta`: shared by questions whose answers a builder gave different letters at random."""
ROTATED, WITHOUT_IMAGE = "leak:rotated", "leak:no_image"
"""The variants of the questions that only the leak tests ask. No recipe can have these names."""
NOT_SAVED = "the file has no reply to it"
"""The `detail` of a prediction that is missing because nobody asked for it. It is stored."""
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
GRADES = ("A", "B", "C", "D")
OPPOSITE: dict[Direction, Direction] = {
    "left": "right", "right": "left", "above": "below", "below": "above",
}  # fmt: skip


def omitted_when_empty(factory: Callable[[], Any]) -> Any:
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
    crowd: bool = omitted_when_empty(bool)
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
    complete_for: list[str] | None = None
    """Where annotations are not exhaustive: the only labels of which they miss no instance."""

    def lists_every(self, label: str) -> bool:
        """Whether the regions can be trusted for how many there are, be it none."""
        return self.annotated and (self.complete_for is None or label in self.complete_for)


class Step(Record):
    """One operator's change. Each operator has a subclass with the fields that it needs."""

    operator: str
    planner: str


class ForeignStep(Step):
    """A step of a plug-in that is no longer installed, or has changed. It is kept as it is."""

    model_config = ConfigDict(extra="allow")


def _typed_step(step: Any) -> Any:
    if not isinstance(step, dict):
        return step
    operator = OPERATORS.get(str(step.get("operator")))
    try:
        return (operator.step_type if operator else ForeignStep).model_validate(step)
    except ValidationError:
        return ForeignStep.model_validate(step)


AnyStep = Annotated[SerializeAsAny[Step], BeforeValidator(_typed_step)]


class Presence(Record):
    """The answer is whether the object is in the image."""

    type: Literal["presence"] = "presence"
    object: str


class Claim(Record):
    """The answer follows from a caption being true, above all from its naming the object."""

    type: Literal["claim"] = "claim"
    caption: str
    object: str


class Depiction(Record):
    """The answers describe the whole image, so an edit needs new ones."""

    type: Literal["depiction"] = "depiction"


class Count(Record):
    """The answer is how many of the object there are."""

    type: Literal["count"] = "count"
    object: str
    number: int


class Relation(Record):
    """The answer is the direction, for the viewer, in which `object` lies from `reference`.

    Where there are several of either, it holds for each.
    """

    type: Literal["relation"] = "relation"
    object: str
    direction: Direction
    reference: str


class LargerArea(Record):
    """The answer is that `object` takes up more of the image than `smaller`, at any scale."""

    type: Literal["larger_area"] = "larger_area"
    object: str
    smaller: str


Basis = Presence | Claim | Depiction | Count | Relation | LargerArea
_BASIS: TypeAdapter[Basis] = TypeAdapter(Annotated[Basis, Field(discriminator="type")])

_ASKS_PRESENCE = re.compile(r"Is there an? (.+) in the iman?ge\?")


@lru_cache(maxsize=4096)
def presence_asked(question: str) -> Presence | None:
    asked = _ASKS_PRESENCE.fullmatch(question)
    return Presence(object=asked[1]) if asked else None


class History(Record):
    recipe: str
    seed: int
    attempt: int
    """The accepted attempt; the number tried, for a fallback; 0 when not applicable."""
    status: Status
    steps: list[AnyStep] = []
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
    regions: list[Region] = omitted_when_empty(list)
    """The annotations that the answer rests on."""
    groups: dict[str, str] = omitted_when_empty(dict)
    candidates: list[str] = omitted_when_empty(list)
    """The words that a `word` sample chooses among."""
    rests_on: Annotated[Basis, Field(discriminator="type")] | None = None
    """What the answer depends on, where the sample's maker knows. Read it through `basis`."""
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
    def basis(self) -> Basis | None:
        """What the answer depends on, if that is known."""
        if self.rests_on or not self.meta:
            return self.rests_on
        asks_presence = "object" in self.meta and bool(self.variant or presence_asked(self.text))
        fields = legacy.basis_in_meta(self.meta, asks_presence)
        return _BASIS.validate_python(fields) if fields else None

    @property
    def rotation(self) -> int:
        """In a circular benchmark: by how many places the options were moved."""
        return int(self.meta.get("rotation") or 0)

    @property
    def is_drawn(self) -> bool:
        """Whether `build: drawn` made it, so that every mark in its picture may matter."""
        return "tolerance" in self.meta

    @property
    def has_options_in_text(self) -> bool:
        return bool(self.meta.get("options_in_text"))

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
    vocabulary: list[str] = omitted_when_empty(list)
    """The words that can be swapped in its captions."""
    styles: dict[str, dict[str, Any]] = omitted_when_empty(dict)
    """For a frozen benchmark: the prompt of each kind of sample."""
    shuffled: bool = omitted_when_empty(bool)
    """Whether each question's options were put in a random order."""
    match: MatchName | None = None
    aggregate: Aggregate | None = None
    """The table's own rule for an open answer, and its own headline."""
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
    steps: list[AnyStep] = []
    checks: list[Check] = []
    samples: list[Sample] = omitted_when_empty(list)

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
    probabilities: list[float] | None = None
    """Of each option. Only the predictions of 0.2.0 have them."""
    served_model: str | None = None
    """The model that a host named in its response."""
    fingerprint: str | None = None
    """The `system_fingerprint` of that response."""

    @property
    def served_by(self) -> str | None:
        if self.fingerprint:
            return f"{self.served_model or 'a model'} ({self.fingerprint})"
        return self.served_model


def by_unit(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return group_by(samples, lambda sample: sample.unit)


def by_cluster(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return group_by(samples, lambda sample: sample.cluster)
