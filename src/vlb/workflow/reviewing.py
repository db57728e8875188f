"""Draws a review page from the results in the working folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from vlb.audit.review.votes import Task
from vlb.config.root import Config
from vlb.errors import VlbError, did_you_mean
from vlb.language.grammar import listing
from vlb.records import ORIGINAL, BenchmarkInfo, Prediction, Sample
from vlb.registry import BENCHMARKS
from vlb.report import review_page
from vlb.report.cards import Album, Card
from vlb.scoring.doubts import FEWEST_MODELS, Doubt
from vlb.store.files import read_record, read_records
from vlb.store.images import ImageStore
from vlb.store.spreadsheets import read_rows
from vlb.workflow import layout
from vlb.workflow.needs import Needs
from vlb.workflow.stages.scores import review_pools

_NOTHING = {
    "variants": "no variant was accepted or judged",
    "labels": "there is no yes/no or multiple-choice sample outside a frozen bundle",
    "grades": "there is no open question in a benchmark that takes grades",
}


@dataclass(frozen=True)
class Draw:
    config: Config
    task: Task
    recipes: Sequence[str]
    """Empty for all."""
    size: int
    seed: int
    doubted: bool = False
    """Whether the labels that are most in doubt are drawn first."""

    def page(self, benchmarks: Sequence[str]) -> tuple[str, int]:
        """The page, and its number of items."""
        known = [
            ORIGINAL,
            *dict.fromkeys(r.name for b in benchmarks for r in self.config.recipes(b)),
        ]
        if unknown := [name for name in self.recipes if name not in known]:
            raise VlbError(f"unknown recipe '{unknown[0]}'; {did_you_mean(unknown[0], known)}")
        if self.doubted and self.task != "labels":
            raise VlbError("--doubted needs --task labels")
        if self.doubted and not any(map(self._doubted_ids, benchmarks)):
            raise VlbError(
                f"{layout.DOUBTED_LABELS} lists no label of {listing(benchmarks)}; it needs "
                f"{FEWEST_MODELS} ranked models to doubt one"
            )
        album = Album(ImageStore(Path(layout.IMAGES)), review_page.SIDE)
        items = [
            item | {"benchmark": name} for name in benchmarks for item in self._items(name, album)
        ]
        if not items:
            raise VlbError(f"there is nothing to review: {_NOTHING[self.task]}")
        return review_page.review_page(self.task, items, album), len(items)

    def _is_wanted(self, recipe: str) -> bool:
        return not self.recipes or recipe in self.recipes

    def _doubted_ids(self, benchmark: str) -> list[str]:
        doubts = read_rows(_made(layout.DOUBTED_LABELS, "all"), Doubt) if self.doubted else []
        return [row.id for row in doubts if row.benchmark == benchmark]

    def _items(self, name: str, album: Album) -> Iterator[Card]:
        needs, drawing = Needs(self.config), (self.size, self.seed, album)
        originals = list(
            read_records(_made(layout.SAMPLES.format(benchmark=name), "benchmarks"), Sample)
        )
        if self.task == "labels":
            unfrozen = [] if needs.is_frozen(name) else originals
            return review_page.label_items(unfrozen, *drawing, first=self._doubted_ids(name))
        for path in needs.variant_files(name, layout.VARIANT_SAMPLES):
            _made(path, "variants")
        if self.task == "variants":
            pools = {
                r: pool for r, pool in review_pools(self.config, name).items() if self._is_wanted(r)
            }
            return review_page.variant_items(originals, pools, *drawing)
        info = read_record(Path(layout.INFO.format(benchmark=name)), BenchmarkInfo)
        samples = originals if BENCHMARKS[info.protocol].takes_grades else []
        for recipe, seed in product(self.config.recipes(name), self.config.seeds_of(name)):
            path = layout.VARIANT_SAMPLES.format(benchmark=name, recipe=recipe.name, seed=seed)
            samples += read_records(Path(path), Sample) if samples else ()
        paths = (
            _made(layout.PREDICTIONS.format(model=m, benchmark=name), "predictions")
            for m in needs.models_on(name)
        )
        try:
            return review_page.reply_items(
                samples, [[*read_records(p, Prediction)] for p in paths], self._is_wanted, *drawing
            )
        except KeyError:
            raise VlbError(
                f"the predictions on '{name}' are out of date: vlb run -- predictions"
            ) from None


def _made(path: str, target: str) -> Path:
    if not Path(path).exists():
        raise VlbError(f"{path} has not been made; first run: vlb run -- {target}")
    return Path(path)
