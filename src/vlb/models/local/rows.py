"""From requests to rows of tokens: all the work that needs the processor but not the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from vlb.models.local.prompting import Inputs, Prompter
from vlb.models.requests import LEAD_IN, Reply, Request
from vlb.store.images import ImageStore


@dataclass(frozen=True, eq=False)
class Prefix:
    """The images and the tokens that come before some rows' tails."""

    inputs: Inputs
    is_shared: bool
    """If not, `inputs` is one whole prompt, and each tail starts with its last token."""

    @property
    def length(self) -> int:
        return int(self.inputs["input_ids"].shape[1]) - (0 if self.is_shared else 1)


@dataclass(frozen=True)
class Row:
    request: Request
    prefix: Prefix
    tail: list[int]
    prompt_tokens: int
    continuation: int = 0
    """Which of the request's continuations the tail ends with."""
    targets: Sequence[int] = ()
    lead_in: Sequence[int] = ()
    """What may come between the tail and an option."""
    option_ids: Sequence[list[int]] = ()

    @property
    def most_tokens(self) -> int:
        """With all that can follow the tail."""
        return self.prefix.length + len(self.tail) + len(self.lead_in) + self.request.max_tokens


@dataclass(frozen=True, eq=False)
class Prepared:
    """Requests with one prefix."""

    rows: list[Row] = field(default_factory=list)
    errors: dict[Request, Reply] = field(default_factory=dict)


class Preparer:
    def __init__(self, prompter: Prompter, images: ImageStore, context: float) -> None:
        self._prompter = prompter
        self._images = images
        self._context = context

    def prepare(
        self, group: Sequence[Request], shares_prefix: bool, ends_with_images: bool
    ) -> Iterator[Prepared]:
        """`ends_with_images` is as for `Prompter.split`."""
        errors = {request: error for request in group if (error := self._unsendable(request))}
        if errors:
            yield Prepared(errors=errors)
        texts = {r: self._prompter.render(r) for r in group if r not in errors}
        images = [Image.fromarray(self._images.pixels(sha)) for sha in group[0].pictures]
        if texts and shares_prefix:
            split = self._prompter.split([*texts.values()], images, ends_with_images)
            if split:
                yield self._prepared(Prefix(split[0], is_shared=True), texts, tails=split[1])
                return
        for request, text in texts.items():
            inputs = self._prompter.encode(text, images)
            last_token = inputs["input_ids"][0, -1:].tolist()
            yield self._prepared(Prefix(inputs, is_shared=False), {request: text}, [last_token])

    def _unsendable(self, request: Request) -> Reply | None:
        texts = (item for m in request.messages for item in m.content if isinstance(item, str))
        marker = next((m for text in texts for m in self._prompter.placeholders if m in text), None)
        if marker is None:
            return None
        return Reply(status="error", detail=f"the text holds {marker}, the model's image marker")

    def _prepared(
        self, prefix: Prefix, texts: dict[Request, str], tails: list[list[int]]
    ) -> Prepared:
        prepared = Prepared()
        for (request, text), tail in zip(texts.items(), tails, strict=True):
            prompt_tokens = prefix.length + len(tail)
            rows = self._rows(Row(request, prefix, tail, prompt_tokens), text)
            needed = max(row.most_tokens for row in rows)
            if needed > self._context:
                detail = f"{needed} tokens do not fit the model's context of {self._context}"
                prepared.errors[request] = Reply(
                    status="error", detail=detail, prompt_tokens=prompt_tokens
                )
            else:
                prepared.rows.extend(rows)
        return prepared

    def _rows(self, prompt: Row, text: str) -> list[Row]:
        request, prompter = prompt.request, self._prompter
        if request.options:
            lead_in = prompter.continuation_ids(text, LEAD_IN)
            option_ids = [prompter.option_ids(option) for option in request.options]
            return [replace(prompt, lead_in=lead_in, option_ids=option_ids)]
        if not request.continuations:
            return [prompt]
        encoded = [prompter.continuation_ids(text, c) for c in request.continuations]
        return [
            replace(prompt, tail=prompt.tail + ids[:-1], continuation=number, targets=ids)
            for number, ids in enumerate(encoded)
        ]
