"""A model's predictions for originals and variants."""

from collections.abc import Sequence

from vlb.config.benchmarks import Prompt
from vlb.errors import VlbError
from vlb.hashing import derive_seed
from vlb.inference.prompts import as_text, render
from vlb.inference.styles import style_for
from vlb.models.chat import Chat
from vlb.models.requests import Message, Request
from vlb.records import ORIGINAL, BenchmarkInfo, Prediction, Sample

Key = tuple[str, int | None, str]


def key_of(sample: Sample, sample_id: str | None = None) -> Key:
    history = sample.variant
    recipe, seed = (history.recipe, history.seed) if history else (ORIGINAL, None)
    return recipe, seed, sample_id or sample.id


def predict(
    samples: Sequence[Sample], info: BenchmarkInfo, prompt: Prompt, chat: Chat
) -> list[Prediction]:
    """A conversation goes turn by turn, with the model's own earlier replies."""
    predictions: dict[Key, Prediction] = {}
    talks: dict[Key, tuple[Message, ...]] = {}
    opening = (Message("system", (prompt.system,)),) if prompt.system else ()
    waiting = list(samples)
    while waiting:
        due = [s for s in waiting if s.previous is None or key_of(s, s.previous) in talks]
        if not due:
            raise VlbError(
                f"'{waiting[0].id}' follows '{waiting[0].previous}', which is never asked"
            )
        histories = [talks[key_of(s, s.previous)] if s.previous else opening for s in due]
        requests = [_request(s, h, info, prompt) for s, h in zip(due, histories, strict=True)]
        for sample, request, reply in zip(due, requests, chat.ask(requests), strict=True):
            variant, seed, _ = key = key_of(sample)
            talks[key] = (*request.messages, Message("assistant", (reply.text,)))
            predictions[key] = Prediction(
                id=sample.id,
                variant=variant,
                seed=seed,
                prompt=as_text(request.messages[-1].content),
                reply=reply.text,
                status=reply.status,
                detail=reply.detail,
            )
        waiting = [sample for sample in waiting if key_of(sample) not in predictions]
    return [predictions[key_of(sample)] for sample in samples]


def _request(
    sample: Sample, history: tuple[Message, ...], info: BenchmarkInfo, prompt: Prompt
) -> Request:
    style = style_for(info.protocol, sample.kind, prompt)
    shown = set(Request(history).pictures)
    content = render(
        sample, style, with_images=not shown.issuperset(sample.image_hashes) or not shown
    )
    messages = (*history, Message("user", content))
    if prompt.method != "generate" and sample.kind in ("yes_no", "choice"):
        return Request(messages, options=tuple(sample.labels))
    seed = derive_seed(Request(messages).key) if prompt.temperature else 0
    return Request(messages, style.max_tokens, prompt.temperature, seed)
