"""The stage that writes metrics.csv."""

from collections.abc import Iterator

from vlb.records import ORIGINAL, Prediction, Sample
from vlb.scoring.protocols import ALL
from vlb.scoring.table import Row, Scorer, write_rows
from vlb.workflow import layout
from vlb.workflow.job import Job, given


def score(job: Job) -> None:
    config = given(job.spec.config)
    rows = (
        row
        for model in config.tested
        for name in config.benchmarks
        for row in _rows(job, model, name)
    )
    write_rows(job.path(layout.METRICS), rows)


def _rows(job: Job, model: str, benchmark: str) -> Iterator[Row]:
    config = given(job.spec.config)
    originals = list(job.read(layout.SAMPLES, Sample, benchmark=benchmark))
    protocol = job.info(benchmark=benchmark).protocol
    scorer = Scorer(benchmark, protocol, config.benchmarks[benchmark].parser, originals)
    predictions = job.read(layout.PREDICTIONS, Prediction, model=model, benchmark=benchmark)
    said = {(p.variant, p.seed, p.id): p for p in predictions}
    outcomes = [scorer.outcome(sample, said[ORIGINAL, None, sample.id]) for sample in originals]
    yield from scorer.rows(model, ORIGINAL, ALL, [scorer.summary(outcomes)])
    for recipe in (recipe.name for recipe in config.recipes(benchmark)):
        everything, accepted = [], []
        for seed in config.seeds:
            samples = job.read(
                layout.VARIANT_SAMPLES, Sample, benchmark=benchmark, recipe=recipe, seed=seed
            )
            outcomes = [scorer.outcome(sample, said[recipe, seed, sample.id]) for sample in samples]
            everything.append(scorer.summary(outcomes))
            accepted.append(
                scorer.summary(
                    [o for o in outcomes if given(o.sample.variant).status == "accepted"]
                )
            )
        yield from scorer.rows(model, recipe, ALL, everything)
        yield from scorer.rows(model, recipe, "accepted", accepted)
