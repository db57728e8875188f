"""The planner that needs no model. Where it cannot know that an edit is safe, it declines."""

from collections.abc import Callable, Sequence

from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.edits import outpaint_box
from vlb.bootstrap.planners import rules_text
from vlb.bootstrap.planners.rules_image import ImagePlanner
from vlb.bootstrap.planning import Proposal, Task
from vlb.bootstrap.questions import is_caption, question_of
from vlb.config.bootstrap import RULES, Bootstrap
from vlb.grouping import group_by
from vlb.language.grammar import is_english
from vlb.models.editors.cutouts import Cutout
from vlb.recipes import VISUAL
from vlb.records import Operator, Step
from vlb.store.images import ImageStore


class RulesPlanner:
    def __init__(self, settings: Bootstrap, cutouts: Sequence[Cutout], images: ImageStore) -> None:
        self._settings = settings
        self._cutouts = cutouts
        self._images = images

    def declines(self, operator: Operator, cluster: Cluster, unit: str) -> str | None:
        samples, needs = cluster.units[unit], cluster.needs[unit]
        if operator in VISUAL and any(map(is_caption, samples)):
            return "new reference captions need a model planner"
        if not all(is_english(question_of(sample)) for sample in samples):
            return "the rules planner reads only English questions"
        if needs.understood or operator not in VISUAL:
            return None
        if operator != "V3" or needs.counts or len(cluster.images_of(unit)) > 1:
            return "the rules planner cannot tell what the question depends on"
        return None

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        proposals: dict[Task, Proposal] = {}
        for (sha, units), alike in group_by(tasks, lambda task: (task.image, task.units)).items():
            made = self._for_image(sha, units, alike) if sha else self._for_text(units[0], alike)
            proposals |= zip(alike, made, strict=True)
        return [proposals[task] for task in tasks]

    def _for_image(self, sha: str, units: Sequence[str], tasks: list[Task]) -> list[Proposal]:
        pixels, ratio = self._images.pixels(sha), self._settings.outpaint_ratio
        box = outpaint_box(pixels.shape, ratio)
        outpaint = Step(operator="V3", planner=RULES, image=sha, ratio=ratio, box=box)
        if all(task.operator == "V3" for task in tasks):
            return [outpaint] * len(tasks)
        planner = ImagePlanner(tasks[0].cluster, units, sha, pixels)
        plan: dict[Operator, Callable[[Task], Proposal]] = {
            "V1": lambda task: planner.add(task, self._cutouts),
            "V2": lambda task: planner.remove(task, self._settings.detector.sure),
            "V3": lambda _: outpaint,
        }
        return [plan[task.operator](task) for task in tasks]

    def _for_text(self, unit: str, tasks: list[Task]) -> list[Proposal]:
        labels = rules_text.mentionable(tasks[0].cluster, unit, self._settings.detector.sure)
        # Whether a detector has run depends on the other recipes, which must not change L4.
        annotated = all(scene.annotated for scene in tasks[0].cluster.scenes.values())
        plan: dict[Operator, Callable[[Task], Proposal]] = {
            "L1": rules_text.substitute_words,
            "L2": rules_text.rephrase,
            "L3": lambda task: rules_text.describe(task, labels),
            "L4": lambda task: rules_text.digress(task, labels if annotated else []),
        }
        return [plan[task.operator](task) for task in tasks]
