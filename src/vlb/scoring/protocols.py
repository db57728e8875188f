"""How each benchmark is scored: its headline, its own parser and its aggregates."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from vlb.errors import VlbError, did_you_mean
from vlb.grouping import group_by
from vlb.records import GRADES, Kind
from vlb.scoring import official
from vlb.scoring.estimates import total, unweighted_mean
from vlb.scoring.items import Item
from vlb.scoring.metrics import Metrics, Tally, common_metrics
from vlb.scoring.suites import MME_SUITES
from vlb.scoring.text import caption_metrics, exact_match, open_metrics

ALL, ACCEPTED = "all", "accepted"
Reader = Callable[[Item, str], str | None]
Measure = Callable[[Tally], Metrics]
Summary = dict[str, Metrics]


def _by_subset(tally: Tally, *measures: Measure) -> Summary:
    subsets = {ALL: tally} | {
        n: t for n, t in tally.split(lambda o: o.sample.subset).items() if n != ALL
    }
    return {
        name: {metric: value for measure in measures for metric, value in measure(own).items()}
        for name, own in subsets.items()
    }


def _by_group(tally: Tally, key: str) -> Summary:
    grouped = tally.where(lambda outcome: key in outcome.sample.groups)
    parts = grouped.split(lambda outcome: outcome.sample.groups[key])
    return {f"{key}={name}": common_metrics(own) for name, own in parts.items()}


def _generic(tally: Tally) -> Summary:
    measures = (common_metrics, open_metrics, exact_match, _grades)
    return _by_subset(tally, *measures) | _by_group(tally, "l2_category")


def _mme(tally: Tally) -> Summary:
    """A task scores accuracy plus the share of images with both answers right, in percent."""
    summary = _by_subset(
        tally, common_metrics, lambda own: {"accuracy_plus": own.all_right_per_unit()}
    )
    tasks = {name: metrics for name, metrics in summary.items() if name != ALL}
    for metrics in tasks.values():
        accuracy = metrics["accuracy"]
        points = 100 * (accuracy.replicates + metrics["accuracy_plus"].replicates)
        metrics["score"] = replace(accuracy, replicates=points, is_share=False)
    summary[ALL]["score"] = total([metrics["score"] for metrics in tasks.values()])
    for suite, members in MME_SUITES.items():
        if present := [tasks[name]["score"] for name in members if name in tasks]:
            summary[suite] = {"score": total(present)}
    return summary


def _demon(tally: Tally) -> Summary:
    """A category is the unweighted mean of its tasks."""

    def own_rouge(part: Tally) -> Metrics:
        free = part.where(lambda outcome: outcome.sample.kind == "open")
        scores = (official.demon_rouge(o.sample.answers[0], o.reading or "") for o in free.outcomes)
        return {"rouge_l_demon": free.mean(scores)} if free else {}

    summary = _by_subset(tally, common_metrics, open_metrics, own_rouge)
    categories = {o.sample.subset: o.sample.groups.get("category", "other") for o in tally.outcomes}
    for category, tasks in group_by(categories, categories.__getitem__).items():
        summary[category] = {
            metric: unweighted_mean(found)
            for metric in ("accuracy", "rouge_l", "rouge_l_demon")
            if (found := [summary[task][metric] for task in tasks if metric in summary[task]])
        }
    return summary


def _foil(tally: Tally) -> Summary:
    """The three tasks are never pooled: `all` is T1."""

    def chance(part: Tally) -> Metrics:
        return {"chance": part.mean(1 / len(outcome.sample.labels) for outcome in part.outcomes)}

    summary = _by_subset(tally, common_metrics, chance)
    detection = tally.where(lambda outcome: outcome.sample.kind == "yes_no")
    if detection:
        return (
            summary
            | {ALL: common_metrics(detection) | chance(detection)}
            | _by_group(detection, "validated")
        )
    return {name: metrics for name, metrics in summary.items() if name != ALL}


def _grades(tally: Tally) -> Metrics:
    graded = tally.where(lambda outcome: outcome.grade)
    if not graded:
        return {}
    given = [outcome.grade for outcome in graded.outcomes]
    return {
        "grade_a_or_b": graded.mean(grade in GRADES[:2] for grade in given),
        **{f"grade_{x.lower()}": graded.mean(grade == x for grade in given) for x in GRADES},
        "ungraded": tally.mean(not outcome.grade for outcome in tally.outcomes),
    }


def _owleval(tally: Tally) -> Summary:
    """A conversation's opener counts in both subsets."""
    summary = _by_subset(tally, common_metrics, _grades)
    if alone := tally.where(lambda outcome: outcome.sample.previous is None):
        summary["single_turn"] = common_metrics(alone) | _grades(alone)
    return summary


def _captions(tally: Tally) -> Summary:
    return {ALL: caption_metrics(tally) | open_metrics(tally) | common_metrics(tally)}


@dataclass(frozen=True)
class Protocol:
    headlines: tuple[str, ...]
    """The first of these that the samples give is the one that rankings use."""
    official: Reader | None = None
    summarise: Callable[[Tally], Summary] = _generic
    pooled: Kind | None = None
    """The one kind of sample that the subset `all` holds."""

    @property
    def takes_grades(self) -> bool:
        return "grade_a_or_b" in self.headlines

    def headline(self, metrics: Container[str]) -> str | None:
        return next((name for name in self.headlines if name in metrics), None)


_PROTOCOLS = {
    "generic": Protocol(
        ("circular_accuracy", "accuracy", "rouge_l", "exact_match", "grade_a_or_b"),
        official.vlmevalkit,
    ),
    "pope": Protocol(("f1",), official.pope),
    "foil": Protocol(("accuracy",), None, _foil, "yes_no"),
    "mme": Protocol(("score",), official.mme, _mme),
    "mmbench": Protocol(("circular_accuracy", "accuracy"), official.vlmevalkit_choice),
    "seed": Protocol(("accuracy",), official.vlmevalkit_choice),
    "demon": Protocol(("accuracy", "rouge_l"), official.demon, _demon),
    "captions": Protocol(("cider", "bleu_4", "rouge_l"), official.as_written, _captions),
    "owleval": Protocol(("grade_a_or_b",), official.as_written, _owleval),
}


def protocol_named(name: str) -> Protocol:
    if name not in _PROTOCOLS:
        raise VlbError(f"unknown protocol '{name}'; {did_you_mean(name, _PROTOCOLS)}")
    return _PROTOCOLS[name]
