"""Stages that turn predictions into metrics, comparisons and leak tests, and votes into rates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from vlb.audit.review.agreement import ReviewRow, review_rows
from vlb.audit.review.drawing import Candidate, candidates
from vlb.audit.review.votes import grade_key
from vlb.benchmarks.answers.grades import read_grades
from vlb.config.root import Config
from vlb.errors import VlbError, located
from vlb.inference.extraction import Extraction
from vlb.leaks.contract import Answers, Case, LeakRow
from vlb.leaks.recall import Hit, hits
from vlb.leaks.verdicts import leak_questions, leak_rows
from vlb.memory import without_cycle_collection
from vlb.models.requests import require_one_model
from vlb.records import ROTATED, WITHOUT_IMAGE, Attempt, Prediction, Sample
from vlb.scoring import analysis
from vlb.scoring.answers import parquet_writer
from vlb.scoring.checkpoints import against_best_earlier, with_larger_p
from vlb.scoring.comparisons import Comparison, corrected
from vlb.scoring.doubts import Doubt, doubted_labels
from vlb.scoring.items import Item, Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.ranks import Rank, ranks
from vlb.scoring.rules import rules_of
from vlb.scoring.table import Row, Scorer
from vlb.store.files import read_records
from vlb.store.spreadsheets import write_rows
from vlb.workflow import layout
from vlb.workflow.job import Job, R
from vlb.workflow.needs import Needs


def score(job: Job) -> None:
    write_scores(job, job.path)


def review(job: Job) -> None:
    needs = Needs.of(job.spec)
    votes, has_judge = needs.votes, needs.config.bootstrap.judge is not None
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
    metrics: dict[tuple[str, str], list[Row]] = {}
    robustness: dict[tuple[str, str], list[Row]] = {}
    answers: dict[tuple[str, str], Answers] = {}
    comparisons: list[Comparison] = []
    ranking: list[Rank] = []
    doubts: list[Doubt] = []
    checkpoints: list[Comparison] = []
    leak_tested = {*needs.config.leak_tests, *needs.config.leak_tests.values()}
    with parquet_writer(path_of(layout.ANSWERS)) as add_answers:
        for benchmark in needs.reported():
            table = _outcome_table(job, needs, benchmark)
            add_answers(benchmark, {model: table.of_every_variant(model) for model in table.models})
            measurements = {model: analysis.measure(table, model) for model in table.models}
            for model, measured in measurements.items():
                metrics[model, benchmark] = measured.rows
                robustness[model, benchmark] = list(analysis.robustness(table, model, measured))
                if benchmark in leak_tested:
                    further = [*table.named(model, ROTATED), *table.named(model, WITHOUT_IMAGE)]
                    lacks_further = not further and model not in needs.config.asked
                    originals = table.originals(model)
                    answers[model, benchmark] = Answers(
                        benchmark, originals, further, lacks_further
                    )
                comparisons += analysis.against_originals(table, model, measured)
            comparisons += analysis.between_models(benchmark, measurements, needs.config.baseline)
            ranking += (ranked := list(ranks(benchmark, measurements)))
            doubts += doubted_labels(table, ranked)
            checkpoints += against_best_earlier(
                benchmark, measurements, needs.config.earlier_checkpoints
            )
    for path, rows in ((layout.METRICS, metrics), (layout.ROBUSTNESS, robustness)):
        ordered = (row for pair in needs.pairs() for row in rows[pair])
        write_rows(path_of(path), Row, (_with_series(row, needs.config) for row in ordered))
    comparisons = with_larger_p(corrected(comparisons), checkpoints, needs.config.baseline)
    checkpoints = with_larger_p(checkpoints, comparisons, needs.config.baseline)
    write_rows(path_of(layout.COMPARISONS), Comparison, comparisons)
    write_rows(path_of(layout.RANKS), Rank, ranking)
    write_rows(path_of(layout.DOUBTED_LABELS), Doubt, doubts)
    write_rows(path_of(layout.CHECKPOINTS), Comparison, checkpoints)
    suspects = [list(_cases(job, needs.config, name, answers)) for name in needs.config.leak_tests]
    write_rows(path_of(layout.LEAKS), LeakRow, chain(*map(leak_rows, suspects)))
    write_rows(path_of(layout.LEAK_HITS), Hit, chain(*map(hits, chain(*suspects))))


def _with_series(row: Row, config: Config) -> Row:
    model = config.models[row.model]
    return replace(row, series=model.series, step=model.step)


def _cases(
    job: Job, config: Config, suspect: str, answers: Mapping[tuple[str, str], Answers]
) -> Iterator[Case]:
    """One for each model that has finished the suspect, and any questions held out from it."""
    seal, is_second_draw = config.seal_of(suspect), config.has_second_draw(suspect)
    held_out = config.leak_tests[suspect] if seal or is_second_draw else None
    reference = config.leak_reference or ""
    known = answers.get((reference, suspect))
    known = None if known and known.lacks_further else known
    for model in config.tested:
        if (model, suspect) not in answers or (model, held_out or suspect) not in answers:
            continue
        if held_out:
            _require_one_model(job, model, suspect, held_out)
        yield Case(
            model,
            answers[model, suspect],
            is_shuffled=job.info(benchmark=suspect).shuffled,
            held_out=answers[model, held_out] if held_out else None,
            pairs=seal.pairs if seal else None,
            is_second_draw=is_second_draw,
            reference=known._replace(name=reference) if known and model != reference else None,
        )


def _require_one_model(job: Job, model: str, suspect: str, held_out: str) -> None:
    """If another model had answered one side, their difference would pass for a leak."""
    files = (
        job.read(layout.PREDICTIONS, Prediction, model=model, benchmark=name)
        for name in (suspect, held_out)
    )
    with located(f"model '{model}', on '{suspect}' and '{held_out}'"):
        require_one_model(prediction.served_model for prediction in chain(*files))


def _outcome_table(job: Job, needs: Needs, benchmark: str) -> OutcomeTable:
    config, samples = needs.config, read_items(job, needs, benchmark)
    rules, parser = rules_of(job.info(benchmark=benchmark)), config.benchmarks[benchmark].parser
    return OutcomeTable.of(
        Scorer(benchmark, rules, parser, samples),
        samples,
        replies={
            m: read_replies(job, needs, m, benchmark, samples) for m in needs.models_on(benchmark)
        },
        recipes=config.recipes(benchmark),
        seeds=config.seeds_of(benchmark),
    )


def read_items(job: Job, needs: Needs, benchmark: str) -> list[Item]:
    """In the order of predictions, which is that of `asked_samples`."""
    variants = needs.variant_files(benchmark, layout.VARIANT_SAMPLES)
    paths = [Path(layout.SAMPLES.format(benchmark=benchmark)), *map(Path, variants)]
    samples = (sample for path in paths for sample in read_records(path, Sample))
    if benchmark not in needs.config.leak_tests:
        return list(items_of(samples))
    originals, info = list(read_records(paths[0], Sample)), job.info(benchmark=benchmark)
    return list(items_of(chain(samples, leak_questions(originals, info.shuffled))))


def read_replies(
    job: Job, needs: Needs, model: str, benchmark: str, samples: Sequence[Item]
) -> Iterator[Said]:
    """The model's reply to each of the samples in turn."""
    pattern = layout.GRADES if needs.grader(benchmark) else layout.PREDICTIONS
    path = job.path(pattern, model=model, benchmark=benchmark)
    table = getattr(needs.config.benchmarks[benchmark], "grades", None)
    grades = read_grades(table, model, {sample.id for sample in samples}) if table else {}
    voted = needs.votes.grades(benchmark)
    extracted = {}
    if needs.extractor(benchmark):
        found = job.read(layout.EXTRACTIONS, Extraction, model=model, benchmark=benchmark)
        extracted = {(each.variant, each.seed, each.id): each for each in found}
    for sample, prediction in zip(
        samples, chain(read_records(path, Prediction), [None]), strict=False
    ):
        key = (*sample.variant, sample.id)
        if prediction is None or (prediction.variant, prediction.seed, prediction.id) != key:
            raise VlbError(
                f"{path} does not match the samples at '{sample.id}'; delete it and rerun"
            )
        # Mixing people's grades with a grader's would show their difference as a recipe's effect.
        if voted:
            grade = voted.get(grade_key(sample, prediction.reply))
        else:
            grade = grades.get(key, prediction.grade)
        said = Said(
            prediction.reply,
            prediction.status,
            grade,
            detail=prediction.detail,
            served_by=prediction.served_by,
        )
        yield extracted[key].added_to(said) if key in extracted else said
