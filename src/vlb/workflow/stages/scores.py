"""The stage that writes metrics.csv."""

from collections.abc import Iterator

from vlb.benchmarks.grades import apply_grades
from vlb.config.benchmarks import Imported
from vlb.config.frozen import Frozen
from vlb.records import ORIGINAL, Prediction, Sample
from vlb.scoring.protocols import ALL
from vlb.scoring.table import Row, Scorer, write_rows
from vlb.workflow import layout
from vlb.workflow.job import Job, given
from vlb.workflow.needs import Needs


def score(job: Job) -> None:
    write_rows(job.path(layout.METRICS), all_rows(job))


def all_rows(job: Job) -> Iterator[Row]:
    for model, benchmark in Needs(given(job.spec.config), job.spec.unfinished).pairs():
        yield from _rows(job, model, benchmark)


def _rows(job: Job, model: str, benchmark: str) -> Iterator[Row]:
    config = given(job.spec.config)
    originals = list(job.read(layout.SAMPLES, Sample, benchmark=benchmark))
    protocol = job.info(benchmark=benchmark).protocol
    scorer = Scorer(benchmark, protocol, config.benchmarks[benchmark].parser, originals)
    settings = config.benchmarks[benchmark]
    graded = layout.GRADES if Needs(config).grader(benchmark) else layout.PREDICTIONS
    predictions = list(job.read(graded, Prediction, model=model, benchmark=benchmark))
    if isinstance(settings, Imported | Frozen) and settings.grades:
        predictions = apply_grades(settings.grades, model, predictions, (s.id for s in originals))
    said = {(p.variant, p.seed, p.id): p for p in predictions}
    outcomes = [scorer.outcome(sample, said[ORIGINAL, None, sample.id]) for sample in originals]
    yield from scorer.rows(model, ORIGINAL, ALL, [scorer.summary(outcomes)])
    for recipe in (recipe.name for recipe in config.recipes(benchmark)):
        everything, accepted = [], []
        for seed in config.seeds_of(benchmark):
            samples = job.read(
                layout.VARIANT_SAMPLES, Sample, benchmark=benchmark, recipe=recipe, seed=seed
            )
            outcomes = [scorer.outcome(sample, said[recipe, seed, sample.id]) for sample in samples]
            everything.append(scorer.summary(outcomes))
            accepted.append(scorer.accepted_summary(outcomes))
        yield from scorer.rows(model, recipe, ALL, everything)
        yield from scorer.rows(model, recipe, "accepted", accepted)
