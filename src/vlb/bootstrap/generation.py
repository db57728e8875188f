"""Carries out plans: paints, rewords, and puts each attempt through the guards."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.edits import apply_steps, contexts, edit_job, reworded, step_mask
from vlb.bootstrap.guards.counterfactual import needs_kept
from vlb.bootstrap.guards.image import check_pixels, check_plan
from vlb.bootstrap.guards.text import check_context, check_rewording
from vlb.bootstrap.planners.plugin import transformed
from vlb.bootstrap.planning import ClusterPlan
from vlb.grouping import group_by
from vlb.hashing import derive_seed
from vlb.models.editors.jobs import Refusal
from vlb.models.editors.painter import Painter
from vlb.recipes import Recipe
from vlb.records import Attempt, Check, Sample, Step
from vlb.store.images import ImageStore
from vlb.store.pixels import Bitmap, Pixels

NOT_APPLICABLE = 0
"""The attempt number that records a recipe's not applying to a unit."""


@dataclass(frozen=True)
class Order:
    """One attempt to make."""

    cluster: Cluster
    plan: ClusterPlan
    unit: str
    recipe: Recipe
    attempt: int


@dataclass(frozen=True)
class _Chain:
    """The edits of one image, in order. Recipes that start alike share their first links."""

    source: str
    editor: str | None
    seed: int
    attempt: int
    links: tuple[str, ...]
    steps: tuple[Step, ...] = field(compare=False)
    cluster: Cluster = field(compare=False)

    def first(self, count: int) -> "_Chain":
        own = (self.source, self.editor, self.seed, self.attempt)
        return _Chain(*own, self.links[:count], self.steps[:count], self.cluster)


def verdict(name: str, reason: str | None) -> Check:
    return Check(name=name, passed=reason is None, reason=reason)


class Guards:
    """Remembers pixels and masks, which many units' checks have in common."""

    def __init__(self, images: ImageStore) -> None:
        self._images = images
        self._pixels: dict[str, Pixels] = {}
        self._masks: dict[str, Bitmap] = {}

    def pixels(self, sha: str) -> Pixels:
        if sha not in self._pixels:
            self._pixels[sha] = self._images.pixels(sha)
        return self._pixels[sha]

    def before_painting(self, cluster: Cluster, unit: str, steps: Sequence[Step]) -> list[Check]:
        checks = []
        if image_steps := [step for step in steps if step.image]:
            reasons = (check_plan(s, self._mask(s, cluster), cluster, unit) for s in image_steps)
            checks.append(verdict("geometry", next(filter(None, reasons), None)))
        if any(step.text is not None or step.operator == "L1" for step in steps):
            reasons = (_check_text(sample, steps, cluster) for sample in cluster.units[unit])
            checks.append(verdict("text", next(filter(None, reasons), None)))
        return checks

    def _mask(self, step: Step, cluster: Cluster) -> Bitmap:
        key, sha = step.to_json(), step.image or ""
        if key not in self._masks:
            self._masks[key] = step_mask(step, self.pixels(sha).shape, cluster.scenes.get(sha))
        return self._masks[key]

    def after_painting(
        self, cluster: Cluster, unit: str, steps: Sequence[Step], painted: Mapping[str, str]
    ) -> Check:
        needs = needs_kept(cluster, unit, steps)
        for source, result in painted.items():
            own, scene = [s for s in steps if s.image == source], cluster.scenes.get(source)
            if reason := check_pixels(self.pixels(source), self.pixels(result), own, scene, needs):
                return verdict("pixels", reason)
        return verdict("pixels", None)


def _check_text(sample: Sample, steps: Sequence[Step], cluster: Cluster) -> str | None:
    lexicon = cluster.lexicon
    if any(step.question is not None for step in steps):
        new = reworded(sample, steps)
        if reason := check_rewording(sample, new, lexicon):
            return reason
        unsubstituted = reworded(sample, [step for step in steps if step.operator != "L1"])
        if new == unsubstituted and any(step.operator == "L1" for step in steps):
            return "no word was substituted"
    removed = lexicon.named(" . ".join(s.object or "" for s in steps if s.operator == "V2"))
    for context in contexts(steps):
        if gone := removed & lexicon.named(context):
            return f"the context speaks of the {min(gone)}, which was removed"
        if reason := check_context(sample, context, lexicon):
            return reason
    return None


class Generator:
    def __init__(self, painters: Mapping[str | None, Painter], images: ImageStore) -> None:
        """The painter under None serves the recipes that name no editor."""
        self._painters = painters
        self._images = images

    def generate(self, orders: Sequence[Order]) -> list[Attempt]:
        guards = Guards(self._images)
        attempts = [self._planned(order, guards) for order in orders]
        chains = [
            [] if a.failure else _chains(o, a.steps) for o, a in zip(orders, attempts, strict=True)
        ]
        painted = self._paint((chain for own in chains for chain in own), guards)
        return [
            attempt
            if attempt.failure
            else _finished(order, attempt, {c.source: painted[c] for c in own}, guards)
            for order, attempt, own in zip(orders, attempts, chains, strict=True)
        ]

    def _planned(self, order: Order, guards: Guards) -> Attempt:
        plans = {op: order.plan.units[order.unit][op] for op in order.recipe.operators}
        blank = Attempt(
            unit=order.unit,
            cluster=order.cluster.name,
            recipe=order.recipe.name,
            seed=order.plan.seed,
            attempt=order.attempt,
        )
        for operator, plan in plans.items():
            if plan.inapplicable:
                skipped = blank.model_copy(update={"attempt": NOT_APPLICABLE})
                return skipped.checked([verdict("applies", f"{operator}: {plan.inapplicable}")])
        tries = {operator: plan.tries[order.attempt - 1] for operator, plan in plans.items()}
        for operator, planned in tries.items():
            if planned.problem:
                return blank.checked([verdict("plan", f"{operator}: {planned.problem}")])
        editor = {"editor": self._painters[order.recipe.editor].name}
        steps = [
            s.model_copy(update=editor) if s.task else s for t in tries.values() for s in t.steps
        ]
        if sum(bool(step.captions) and step.operator != "V3" for step in steps) > 1:
            return blank.checked([verdict("plan", "no references describe both object edits")])
        checks = guards.before_painting(order.cluster, order.unit, steps)
        return blank.model_copy(update={"steps": steps, "checks": checks})

    def _paint(self, chains: Iterable[_Chain], guards: Guards) -> dict[_Chain, str | Refusal]:
        wanted = list(dict.fromkeys(chains))
        done: dict[_Chain, str | Refusal] = {chain.first(0): chain.source for chain in wanted}
        for depth in range(1, max((len(chain.steps) for chain in wanted), default=0) + 1):
            level = dict.fromkeys(
                chain.first(depth) for chain in wanted if len(chain.steps) >= depth
            )
            # A chain whose earlier link was refused keeps that refusal.
            done |= {chain: done[chain.first(depth - 1)] for chain in level}
            alive = (chain for chain in level if isinstance(done[chain], str))
            for editor, own in group_by(alive, lambda chain: chain.editor).items():
                painter, jobs = self._painters[editor], {}
                for chain in own:
                    *earlier, step = chain.steps
                    pixels = guards.pixels(str(done[chain]))
                    seed = derive_seed(chain.seed, chain.source, step.operator, chain.attempt)
                    if step.task:
                        scene = chain.cluster.scenes.get(chain.source)
                        jobs[chain] = (chain.source, edit_job(step, pixels, scene, earlier, seed))
                    else:
                        done[chain] = painter.keep(transformed(step.operator, pixels, seed))
                done |= zip(jobs, painter.paint(list(jobs.values())), strict=True)
        return done


def _chains(order: Order, steps: Sequence[Step]) -> list[_Chain]:
    by_image = group_by((step for step in steps if step.image), lambda step: step.image or "")
    who = (order.recipe.editor, order.plan.seed, order.attempt)
    return [
        _Chain(source, *who, tuple(step.to_json() for step in own), tuple(own), order.cluster)
        for source, own in by_image.items()
    ]


def _finished(
    order: Order, attempt: Attempt, results: Mapping[str, str | Refusal], guards: Guards
) -> Attempt:
    for result in results.values():
        if isinstance(result, Refusal):
            return attempt.checked([verdict("editor", result.reason)])
    painted = {source: str(result) for source, result in results.items()}
    if painted:
        attempt = attempt.checked(
            [guards.after_painting(order.cluster, order.unit, attempt.steps, painted)]
        )
    samples = [apply_steps(s, attempt.steps, painted) for s in order.cluster.units[order.unit]]
    return attempt.model_copy(update={"samples": samples})
