"""The planner that asks a chat model, with the image, the questions and the answers in view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from vlb.bootstrap.cluster import Cluster, area_of, removal_mask
from vlb.bootstrap.edits import outpaint_box
from vlb.bootstrap.planners import phrases
from vlb.bootstrap.planners.marks import draw_marks
from vlb.bootstrap.planners.schemas import GRID, reply_model, schema_text
from vlb.bootstrap.planning import Impossible, Malformed, Proposal, Task, rotation
from vlb.bootstrap.questions import is_caption, split_instruction
from vlb.bootstrap.templates import Templates
from vlb.config.base import describe
from vlb.config.bootstrap import Bootstrap
from vlb.grouping import group_by
from vlb.hashing import seeded_pick
from vlb.language.grammar import without_reasoning
from vlb.models.chat import Chat
from vlb.models.editors.cutouts import Cutout
from vlb.models.requests import Picture, Reply, Request, user
from vlb.records import Operator, Region, Sample, Scene, Step
from vlb.store.masks import bounding_box, clip_box
from vlb.store.workspace import Workspace

# Attempts and seeds must be able to differ, so the planner samples.
_TEMPERATURE = 0.8
_TOKENS, _TOKENS_FOR_CAPTIONS = 120, 200
_MOST_MARKS, _SMALLEST_BOX, _LARGEST_BOX = 20, 0.001, 0.5


@dataclass(frozen=True)
class _Query:
    request: Request
    reply_model: type[BaseModel]


@dataclass(frozen=True)
class _View:
    shape: tuple[int, ...]
    marks: list[Region]
    marked: str | None


class ModelPlanner:
    def __init__(
        self, chat: Chat, settings: Bootstrap, cutouts: Sequence[Cutout], workspace: Workspace
    ) -> None:
        self._chat = chat
        self._settings = settings
        self._workspace = workspace
        self._templates = Templates(settings.prompts)
        # The composite editor can paste only what it has cut-outs of.
        self._cutouts = group_by(cutouts if settings.composite_editors else (), lambda c: c.label)
        self._addable = tuple(sorted(self._cutouts))
        self._views: dict[tuple[str, bool], _View] = {}

    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        return None

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        self._views.clear()
        prepared = [self._prepare(task) for task in tasks]
        replies = iter(self._chat.ask(p.request for p in prepared if isinstance(p, _Query)))
        return [
            self._read(task, own, next(replies)) if isinstance(own, _Query) else own
            for task, own in zip(tasks, prepared, strict=True)
        ]

    def _view(self, task: Task) -> _View:
        sha, removes = task.image or "", task.operator == "V2"
        if (sha, removes) not in self._views:
            pixels = self._workspace.images.pixels(sha)
            marks = _removable(task.cluster.scenes[sha]) if removes else []
            marked = (
                self._workspace.cache.images.put_pixels(draw_marks(pixels, marks))
                if marks
                else None
            )
            self._views[sha, removes] = _View(pixels.shape, marks, marked)
        return self._views[sha, removes]

    def _prepare(self, task: Task) -> _Query | Proposal:
        samples = [sample for unit in task.units for sample in task.cluster.units[unit]]
        captions = [a for s in samples if is_caption(s) for a in s.answers] if task.image else []
        pictures = [task.image] if task.image else task.cluster.images_of(task.units[0])
        marks: list[Region] = []
        if task.operator == "V3" and not captions:
            return self._step(task, {})
        if task.operator == "V2":
            marks, marked = self._view(task).marks, self._view(task).marked
            if marked is None:
                return Impossible("no mask in the image is small enough to remove")
            pictures.append(marked)
        model = reply_model(
            task.operator,
            self._addable if task.operator == "V1" else (),
            len(marks),
            bool(captions),
        )
        question = split_instruction(task.question or "")[0]
        prompt = self._templates.render(
            f"plan_{task.operator}",
            samples=_distinct(s for s in samples if not is_caption(s)),
            question=question,
            captions=captions,
            objects=self._addable,
            marks=len(marks),
            persona=_persona(task),
            ratio=self._settings.outpaint_ratio,
        )
        tokens = _TOKENS + len(question) // 2 + (_TOKENS_FOR_CAPTIONS if captions else 0)
        content = user(*map(Picture, pictures), prompt)
        return _Query(
            Request(content, tokens, _TEMPERATURE, task.random_seed, schema_text(model)), model
        )

    def _read(self, task: Task, query: _Query, reply: Reply) -> Proposal:
        if reply.status in ("refused", "error"):
            return Malformed(f"the planner gave no plan ({reply.status}: {reply.detail})")
        text = without_reasoning(reply.text)
        try:
            # A server that ignores the schema often wraps the object in prose or a code fence.
            plan = query.reply_model.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            problem = (
                "it was cut off" if reply.status == "truncated" else describe(error.errors()[0], {})
            )
            return Malformed(f"the plan is malformed: {problem}")
        return self._step(task, plan.model_dump())

    def _step(self, task: Task, plan: dict[str, Any]) -> Proposal:
        details = self._image_details(task, plan) if task.image else _text_details(task, plan)
        if isinstance(details, str):
            return Malformed(details)
        return Step(
            operator=task.operator,
            planner=self._chat.name,
            image=task.image,
            captions=plan.get("captions", []),
            **details,
        )

    def _image_details(self, task: Task, plan: dict[str, Any]) -> dict[str, Any] | str:
        view = self._view(task)
        height, width = view.shape[:2]
        if task.operator == "V3":
            ratio = self._settings.outpaint_ratio
            return {"ratio": ratio, "box": outpaint_box(view.shape, ratio)}
        if task.operator == "V2":
            if plan["number"] == 0:
                return "the planner found nothing to remove"
            region = view.marks[plan["number"] - 1]
            box = bounding_box(removal_mask(task.cluster.scenes[task.image or ""], region))
            return {"object": region.label or plan["object"], "region": region.id, "box": box}
        left, top, right, bottom = (
            plan[side] / GRID for side in ("left", "top", "right", "bottom")
        )
        if right <= left or not _SMALLEST_BOX <= (right - left) * (bottom - top) <= _LARGEST_BOX:
            return "the plan's box is empty, tiny or more than half the image"
        box = clip_box((left * width, top * height, right * width, bottom * height), width, height)
        details = {"object": plan["object"], "box": box}
        if self._cutouts:
            cutout = seeded_pick(self._cutouts[plan["object"]], task.random_seed)
            details |= {"cutout": cutout.id, "licence": cutout.licence}
        return details


def _text_details(task: Task, plan: dict[str, Any]) -> dict[str, Any]:
    if task.operator == "L1":
        pairs = {pair["word"]: pair["synonym"] for pair in plan["substitutions"]}
        return {"question": task.question, "substitutions": pairs}
    if task.operator == "L2":
        text = plan["question"] + split_instruction(task.question or "")[1]
        return {"question": task.question, "text": text, "persona": _persona(task)}
    return {"text": plan["context"]}


def _persona(task: Task) -> str:
    return rotation(list(phrases.PERSONAS), task, "persona")


def _distinct(samples: Iterable[Sample]) -> list[Sample]:
    """POPE's splits and a circular group's rotations repeat one question."""
    return list({(s.text, *sorted(s.options)): s for s in samples}.values())


def _removable(scene: Scene) -> list[Region]:
    """SAM's segments where there are any, else the annotated or detected objects."""
    regions = [r for r in scene.regions if not r.label] or [r for r in scene.regions if not r.crowd]
    areas = {region.id: area_of(region) for region in regions}
    small = (r for r in regions if 0 < areas[r.id] <= 0.2 * scene.width * scene.height)
    return sorted(small, key=lambda region: -areas[region.id])[:_MOST_MARKS]
