"""Stages that turn predictions into metrics, comparisons and leak tests, and votes into rates."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vlb.audit.review.agreement import ReviewRow, review_rows
from vlb.audit.review.drawing import Candidate, candidates
from vlb.audit.review.votes import Votes, grade_key
from vlb.benchmarks.grades import read_grades
from vlb.config.root import Config
from vlb.errors import VlbError
from vlb.memory import without_cycle_collection
from vlb.records import Attempt, Prediction, Sample
from vlb.scoring.analysis import Analysis, Replies
from vlb.scoring.comparisons import Comparison, corrected
from vlb.scoring.items import Item, Said, items_of
from vlb.scoring.leaks import Evidence, LeakRow, leak_rows, with_verdicts
from vlb.scoring.table import Row, Scorer
from vlb.store.files import read_records
from vlb.store.spreadsheets import write_rows
from vlb.workflow import layout
from vlb.workflow.job import Job, R
from vlb.workflow.needs import Needs


@dataclass
class _Found:
    """By model and benchmark."""

    metrics: list[Row]
    robustness: list[Row]
    evidence: Evidence = field(default_factory=dict)


def score(job: Job) -> None:
    write_scores(job, job.path)


def review(job: Job) -> None:
    needs = Needs.of(job.spec)
    votes, has_judge = (
        Votes.read(needs.config.review.votes),
        needs.config.bootstrap.judge is not None,
    )
    rows: list[ReviewRow] = []
    for name in needs.config.benchmarks:
        if given := votes.on("variants", name):
            rows += review_rows(name, review_pools(needs.config, name), given, has_judge)
    write_rows(job.path(layout.REVIEW), ReviewRow, rows)


def review_pools(config: Config, benchmark: str) -> dict[str, dict[str, Candidate]]:
    """By recipe. Probes change nothing that a person could fault."""

    def read(pattern: str, kind: type[R], recipe: str, seed: int) -> Iterator[R]:
        return read_records(
            Path(pattern.format(benchmark=benchmark, recipe=recipe, seed=seed)), kind
        )

    return {
        name: candidates(
            name,
            (
                (
                    read(layout.VARIANT_SAMPLES, Sample, name, k),
                    read(layout.ATTEMPTS, Attempt, name, k),
                )
                for k in config.seeds_of(benchmark)
            ),
        )
        for name in (recipe.name for recipe in config.recipes(benchmark) if not recipe.probe)
    }


@without_cycle_collection()
def write_scores(job: Job, path_of: Callable[[str], Path]) -> None:
    needs = Needs.of(job.spec)
    found: dict[tuple[str, str], _Found] = {}
    comparisons: list[Comparison] = []
    for benchmark in needs.reported():
        analysis = _analysis(job, needs, benchmark)
        comparisons += analysis.comparisons
        for model in needs.models_on(benchmark):
            own = (analysis.metrics(model), analysis.robustness(model))
            found[model, benchmark] = _Found(*own, analysis.leak_evidence(model))
    leaks = [
        row
        for suspect, control in needs.config.leak_tests.items()
        for model in needs.config.tested
        if (model, suspect) in found and (model, control) in found
        for row in leak_rows(
            (model, suspect, control),
            found[model, suspect].evidence,
            found[model, control].evidence,
        )
    ]
    ordered = [found[pair] for pair in needs.pairs()]
    write_rows(path_of(layout.METRICS), Row, (r for own in ordered for r in own.metrics))
    write_rows(path_of(layout.ROBUSTNESS), Row, (r for own in ordered for r in own.robustness))
    write_rows(path_of(layout.COMPARISONS), Comparison, corrected(comparisons))
    write_rows(path_of(layout.LEAKS), LeakRow, with_verdicts(leaks))


def _analysis(job: Job, needs: Needs, benchmark: str) -> Analysis:
    """Samples are read once for all models, and only one recipe's are held at a time."""
    config = needs.config

    def items(pattern: str, **where: object) -> list[Item]:
        return list(items_of(job.read(pattern, Sample, benchmark=benchmark, **where)))

    originals = items(layout.SAMPLES)
    protocol, parser = job.info(benchmark=benchmark).protocol, config.benchmarks[benchmark].parser
    ids = {item.id for item in originals}
    analysis = Analysis(
        Scorer(benchmark, protocol, parser, originals),
        originals,
        {m: replies_of(job, needs, m, benchmark, ids) for m in needs.models_on(benchmark)},
        config.baseline,
    )
    for recipe in config.recipes(benchmark):
        seeds = config.seeds_of(benchmark)
        analysis.add(
            recipe, [items(layout.VARIANT_SAMPLES, recipe=recipe.name, seed=k) for k in seeds]
        )
    return analysis


def replies_of(job: Job, needs: Needs, model: str, benchmark: str, ids: Container[str]) -> Replies:
    """Predictions are stored in the order of the samples, so they are read along with them."""
    pattern = layout.GRADES if needs.grader(benchmark) else layout.PREDICTIONS
    predictions = job.read(pattern, Prediction, model=model, benchmark=benchmark)
    table = getattr(needs.config.benchmarks[benchmark], "grades", None)
    grades = read_grades(table, model, ids) if table else {}
    voted = Votes.read(needs.config.review.votes).grades(benchmark)

    def reply_to(item: Item) -> Said:
        key, found = (*item.variant, item.id), next(predictions, None)
        if found is None or (found.variant, found.seed, found.id) != key:
            path = job.path(pattern, model=model, benchmark=benchmark)
            raise VlbError(f"{path} does not match the samples at '{item.id}'; delete it and rerun")
        # Mixing people's grades with a grader's would show their difference as a recipe's effect.
        grade = voted.get(grade_key(item, found.reply)) if voted else grades.get(key, found.grade)
        return Said(found.reply, found.status, grade)

    return reply_to
