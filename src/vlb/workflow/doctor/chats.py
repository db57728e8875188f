"""Real calls of a chat model, of each kind that the study will make."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from vlb.bootstrap.model_planner import parse_plan, reply_schema
from vlb.config.root import Config
from vlb.errors import VlbError
from vlb.models.backend import traits_of
from vlb.models.chat import Chat
from vlb.models.remedies import with_remedy
from vlb.models.requests import Picture, Reply, Request, user
from vlb.models.served.chat_format import ignores_schema
from vlb.models.weights import checkpoints_of
from vlb.operators.core.boxes import BoxScale, Corners, convention_of
from vlb.scoring.replies.yes_no import read_yes_no
from vlb.store.pixels import Pixels
from vlb.store.workspace import Workspace
from vlb.workflow.doctor.findings import Check, Doubt

_QUESTION = "Is there a motorcycle? Answer yes or no."
# At this size and place the two conventions put the rectangle far apart, within both schemas.
_CANVAS, _RECTANGLE = (2000, 1000), (0.3, 0.25, 0.55, 0.45)
_SAME_BOX = 0.5


class ChatChecks:
    def __init__(self, name: str, config: Config, workspace: Workspace, photograph: str) -> None:
        self._name, self._config, self._workspace = name, config, workspace
        self._settings = config.models[name]
        self._traits = traits_of(self._settings)
        self._picture = Picture(photograph)
        self._is_planner = config.bootstrap.planner == name
        self._chat = Chat(name, self._settings, workspace)
        self._answers = False
        readers = [benchmark.extractor for benchmark in config.benchmarks.values()]
        readers += [config.overlap.reader] if config.overlap else []
        judge = config.bootstrap.judge
        self._is_judge = judge is not None and judge.model == name
        has_other_role = name in config.tested or self._is_judge or self._is_planner
        self._gets_pictures = has_other_role or name not in readers

    def checks(self) -> Iterator[Check]:
        """Each is run before the next is made. The model stays loaded until the last."""
        try:
            remedy = f"correct models.{self._name} in the config"
            yield Check(f"model {self._name}", self._ask, remedy)
            if self._answers and self._gets_pictures:
                remedy = "use a model and a host that take images"
                yield Check(f"pictures {self._name}", self._pictures, remedy)
            if self._answers and self._is_planner:
                remedy = "choose a planner that can locate objects, or planner: rules"
                yield Check(f"boxes {self._name}", self._boxes, remedy)
            if self._answers and (limit := self._short_rope_limit()):
                remedy = f"set max_model_len: {limit}, unless prompts are longer"
                yield Check(f"context {self._name}", lambda: self._rope(limit), remedy)
        finally:
            self._chat.close()

    def _replies(self, requests: list[Request]) -> list[Reply]:
        replies = self._chat.ask(requests)
        if failed := [reply for reply in replies if reply.status == "error"]:
            raise VlbError(f"a request failed: {failed[0].detail}")
        return replies

    def _ask(self) -> str:
        config, judge = self._config, self._config.bootstrap.judge
        is_tested = self._name in config.tested
        plain = _asked_of(self._picture) if self._gets_pictures else _asked_of()
        methods = {benchmark.prompt.method for benchmark in config.benchmarks.values()}
        requests = [plain]
        if (judge and self._is_judge and judge.method == "paired") or (
            is_tested and "options" in methods
        ):
            requests.append(replace(plain, max_tokens=1, options=("yes", "no")))
        if self._is_planner:
            # To choose what to remove, a planner is shown two pictures.
            twice = user(self._picture, self._picture, _QUESTION)
            requests.append(Request(twice, 16, schema=reply_schema("Trial", ("context", str))[1]))
        replies = self._replies(requests)
        if not replies[0].text:
            raise VlbError(f"its reply is empty ({replies[0].detail or replies[0].status})")
        if ignores_schema(requests[-1], replies[-1]):
            raise VlbError("it ignores JSON schemas, so as a planner it will often fail")
        self._answers = True
        return f"asked whether it sees the motorcycle, it says {replies[0].text!r}"

    def _pictures(self) -> str:
        """Asks one question of two pictures that have different answers."""
        blank = Picture(self._workspace.images.put_pixels(np.full((448, 224, 3), 255, np.uint8)))
        seen, empty, unseen = self._replies([*map(_asked_of, (self._picture, blank)), _asked_of()])
        if (read_yes_no(seen.text), read_yes_no(empty.text)) == ("yes", "no"):
            return "it tells the motorcycle from a blank picture"
        said = f"it says {seen.text!r} of a motorcycle and {empty.text!r} of a blank picture"
        has_read_more = (seen.prompt_tokens or 0) > (unseen.prompt_tokens or 0)
        if seen.text != empty.text or has_read_more or not self._traits.may_drop_pictures:
            raise Doubt(f"asked whether there is a motorcycle, {said}")
        raise VlbError(f"the pictures do not reach the model: {said}, and they add no tokens")

    def _boxes(self) -> str:
        """Asks for a rectangle's box as a plan would, and reads the reply both ways."""
        units = self._config.bootstrap.planner_boxes
        convention = convention_of(self._settings, units, self._workspace)
        width, height = convention.shown_size(*_CANVAS)
        scale = convention.scale_for(width, height)
        sha = self._workspace.images.put_pixels(_rectangle_on_white(width, height))
        prompt = (
            'Find the red rectangle. Reply with a JSON object: "left", "top", "right" and '
            f'"bottom" give its box, {scale.wording}.'
        )
        reply_type, schema = reply_schema("Trial", *scale.fields.items())
        (reply,) = self._replies([Request(user(Picture(sha), prompt), 64, schema=schema)])
        try:
            plan = parse_plan(reply_type, reply.text)
        except ValidationError:
            raise Doubt(f"asked for a rectangle's box, it says {reply.text!r}") from None
        if _overlap(scale.corners(plan), _RECTANGLE) >= _SAME_BOX:
            return f"it finds a rectangle, in {scale.units}"
        other = BoxScale() if scale.units == "pixels" else BoxScale("pixels", width, height)
        if _overlap(other.corners(plan), _RECTANGLE) >= _SAME_BOX:
            problem = f"it gives boxes in {other.units}, and they are read as {scale.units}"
            raise VlbError(with_remedy(problem, f"set bootstrap.planner_boxes: {other.units}"))
        raise Doubt(f"its box {plan} misses the rectangle, in pixels and in thousandths")

    def _short_rope_limit(self) -> int | None:
        """Returns the longest context at which a LongRoPE model keeps its short rope."""
        if not self._traits.has_fixed_rope:
            return None
        description = self._workspace.hub.architecture(checkpoints_of(self._settings)[0])
        rope = description.get("rope_scaling") or description.get("rope_parameters") or {}
        limit = (description | rope).get("original_max_position_embeddings")
        return limit if "long_factor" in rope else None

    def _rope(self, limit: int) -> str:
        length = self._traits.context_length
        if length is None or length > limit:
            raise Doubt(
                f"with a context above {limit} tokens, vLLM gives even short prompts the RoPE "
                "scaling for long ones, which can lower scores"
            )
        return f"{length} tokens, with the RoPE scaling for short prompts"


def _asked_of(*pictures: Picture) -> Request:
    return Request(user(*pictures, _QUESTION), 16)


def _rectangle_on_white(width: int, height: int) -> Pixels:
    left, top, right, bottom = np.round(np.multiply(_RECTANGLE, (width, height) * 2)).astype(int)
    pixels = np.full((height, width, 3), 255, np.uint8)
    pixels[top:bottom, left:right] = (255, 0, 0)
    return pixels


def _overlap(one: Corners, other: Corners) -> float:
    """Intersection over union."""

    def area(left: float, top: float, right: float, bottom: float) -> float:
        return max(0, right - left) * max(0, bottom - top)

    shared = area(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
    return shared / (area(*one) + area(*other) - shared)
