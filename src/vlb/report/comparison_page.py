"""The report of a comparison of files, made from the same parts as a study's."""

from collections.abc import Iterator
from dataclasses import replace

from vlb import __version__
from vlb.benchmarks.answers.comparison import SideBySide
from vlb.records import Sample, TextPart
from vlb.report.advice import Caveat
from vlb.report.cards import Album
from vlb.report.caveats import few_images_caveat
from vlb.report.differences import explanation_finding, explanation_tables
from vlb.report.examples import SIDE, Example, Examples
from vlb.report.levels import level_examples
from vlb.report.overview import overview
from vlb.report.page import Chapter, Report, Section
from vlb.report.results import Results
from vlb.store.benchmark import Benchmark
from vlb.store.images import ImageStore

_EXAMPLES, _WIDTH = 20, 400


def comparison_page(benchmark: Benchmark, compared: SideBySide, results: Results) -> str:
    name, images = results.name, ImageStore(benchmark.folder / (results.info.images or ""))
    samples = [_showable(sample, images) for sample in benchmark.samples()]
    album = Album(images, SIDE)
    examples = Examples(album, batches=1)
    examples.add(name, _examples(compared, samples))
    if results.curves:
        results = replace(results, level_examples=level_examples(samples, album))
    chapter = Chapter.of(results, pairs={})
    if tables := explanation_tables(compared, examples=_EXAMPLES, width=_WIDTH):
        why = Section("Why they differ", [], [replace(table, benchmark=name) for table in tables])
        chapter = replace(chapter, sections=[why, *chapter.sections])
    if compared.explanation:
        # Two readings of one run are no rivals, so neither is called first or a regression.
        others = [] if compared.is_of_one_file else chapter.findings
        chapter = replace(chapter, findings=[explanation_finding(compared.explanation), *others])
    caveats = [Caveat(note) for note in (few_images_caveat([results]), *compared.notes) if note]
    files = "\n".join(f"{run.name}: {run.path} ({run.reader})" for run in compared.runs)
    provenance = {"files": files, "versions": f"vlb: {__version__}"}
    return Report(overview([results]), [chapter], caveats).page(examples, album, provenance)


def _showable(sample: Sample, images: ImageStore) -> Sample:
    """Leaves out the pictures that the folder lacks."""
    parts = [p for p in sample.parts if isinstance(p, TextPart) or images.find(p.sha256 or "")]
    return sample.model_copy(update={"parts": parts})


def _examples(compared: SideBySide, samples: list[Sample]) -> Iterator[Example]:
    by_id = {sample.id: sample for sample in samples}
    for outcomes in zip(*compared.outcomes.values(), strict=True):
        by_run = dict(zip(compared.outcomes, outcomes, strict=True))
        yield Example(by_id[outcomes[0].sample.id], by_run)
