"""How often an accepted variant's label is wrong or doubtful, from answers given blind.

python bench/label_errors.py make      one attempt at each variant, with the default checks
python bench/label_errors.py sheets    sheets of the accepted variants, as far as they are made
python bench/label_errors.py tally ANSWERS    the share accepted, and the errors

A sheet shows numbered pictures at full size, each under the object that is asked about. ANSWERS
has a word per picture, such as `17y`, `18n` or `19?`: the object is there, is not, or may be.

The photographs are those of coco_fresh. Sheets mix the recipes, and show no label, recipe or box.
The published figures are those of `tally bench/label_answers.txt`. Intervals are Wilson's.
"""

import itertools
import random
import re
import sys
from collections import Counter, namedtuple
from pathlib import Path

from common import data, work
from PIL import Image, ImageDraw
from scipy.stats import binomtest

from vlb.benchmarks.core.sources import Sources
from vlb.bootstrap.gates import make_gates
from vlb.bootstrap.generation import Generator
from vlb.bootstrap.planning import plan_clusters
from vlb.bootstrap.pool import choose_pool
from vlb.bootstrap.rounds import generate_round
from vlb.config.base import validate
from vlb.config.root import Config
from vlb.grouping import batches
from vlb.hashing import seeded_order
from vlb.models.editors.composite import Composite
from vlb.models.editors.painter import Painter
from vlb.operators.core.cluster import clusters_of
from vlb.operators.core.tasks import Context
from vlb.recipes import Recipe, operators_of
from vlb.records import Attempt
from vlb.store.benchmark import Benchmark
from vlb.store.files import read_records, write_records
from vlb.store.workspace import Workspace

PHOTOGRAPHS, SEED = "coco_fresh", 0
# From each batch of photographs. None stands for all that were accepted.
DRAWN = {"add": None, "erase": None, "add_sham": 2, "erase_sham": 2, "V1": 7, "V2": 7, "V3": 7}
OLD_ANSWER = {"add": "no", "erase": "yes"}
# V1 to V3 give a picture for nearly every photograph, so a few batches are enough.
BATCH, BATCHES_FOR_ALL_RECIPES = 8, (0, 1, 2, 3, 4, 5, 14)
SHEET_WIDTH, SHEET_HEIGHT, CAPTION_HEIGHT = 1284, 1000, 18
ANSWERS = {"y": "yes", "n": "no", "?": "doubtful"}
FOLDER = work("label-errors")
WORKSPACE = Workspace.at(FOLDER / "images", work("cache"), FOLDER / "pins")
Shown = namedtuple("Shown", ["recipe", "sample"])


def make():
    photographs = {
        "build": "pope",
        "instances": data(PHOTOGRAPHS) / "instances.json",
        "images": data(PHOTOGRAPHS) / "images",
        "splits": ["adversarial"],
        "min_objects": 1,
        "positives": 4,
    }
    unused = {"backend": "openai", "model": "unused"}
    keys = {"benchmarks": {"b": photographs}, "models": {"m": unused}, "bootstrap": {"attempts": 1}}
    config = validate(Config, keys)
    settings, sources = config.bootstrap, Sources(config.benchmarks["b"], WORKSPACE)
    sources.write(FOLDER / "benchmark")
    benchmark = Benchmark(FOLDER / "benchmark")
    clusters = clusters_of(benchmark.samples(), benchmark.scenes())
    pool = choose_pool(sources.cutouts(settings), settings, WORKSPACE)
    kit, gates = Context(settings, WORKSPACE, pool), make_gates(settings, WORKSPACE)
    painter = Painter("composite", Composite(pool, WORKSPACE.images), WORKSPACE)
    generator = Generator({None: painter}, kit)
    shuffled = seeded_order(clusters, SEED, name=lambda cluster: cluster.name)
    for number, batch in enumerate(batches(shuffled, BATCH)):
        if (file := FOLDER / f"attempts/{number:02}.jsonl").exists():
            continue
        recipes = [Recipe.parse(name) for name in DRAWN]
        recipes = [r for r in recipes if r.is_paired or number in BATCHES_FOR_ALL_RECIPES]
        plans = plan_clusters(batch, operators_of(recipes), [SEED], kit)
        planned = list(zip(batch, plans, strict=True))
        attempts = generate_round(planned, recipes, [1], None, generator, gates, None)
        write_records(file, attempts)


def finished_batches():
    return [list(read_records(file, Attempt)) for file in sorted(FOLDER.glob("attempts/*.jsonl"))]


def print_acceptance(attempts):
    answers = {s.unit: s.answers[0] for s in Benchmark(FOLDER / "benchmark").samples()}
    print(f"{len({attempt.cluster for attempt in attempts})} photographs")
    for recipe in (name for name in DRAWN if not name.endswith("_sham")):
        tried = [a for a in attempts if a.recipe == recipe]
        possible = [a for a in tried if OLD_ANSWER.get(recipe) in (None, answers[a.unit])]
        count = sum(not attempt.failure for attempt in possible)
        print(f"{recipe}: {count} of {len(possible)} accepted, {count / len(possible):.1%}")
    pasted = Counter(a.steps[0].cutout for a in attempts if a.recipe == "add" and not a.failure)
    print(f"add pasted {len(pasted)} cut-outs, the commonest {max(pasted.values())} times")


def draw(attempts, chance):
    """One question per edited picture, in an order that hides the recipe."""
    drawn = []
    for recipe, count in DRAWN.items():
        samples = [a.samples[0] for a in attempts if a.recipe == recipe and not a.failure]
        chance.shuffle(samples)
        by_picture = {sample.image_hashes[0]: sample for sample in samples}
        drawn += [Shown(recipe, sample) for sample in list(by_picture.values())[:count]]
    chance.shuffle(drawn)
    return drawn


def numbered_pictures():
    """By batch. A later batch changes no number, so they can be answered as they are made."""
    numbers = itertools.count(1)
    for batch, attempts in enumerate(finished_batches()):
        drawn = draw(attempts, random.Random(batch))
        # Pictures of like height fill a sheet best.
        drawn.sort(key=lambda shown: WORKSPACE.images.size(shown.sample.image_hashes[0])[1] // 100)
        yield {next(numbers): shown for shown in drawn}


def lay_out(pictures):
    """For each sheet: the corner, picture and caption of all that it shows."""
    sheets, left, top, bottom = [[]], 0, 0, 0
    for number, (_, sample) in pictures.items():
        picture = Image.fromarray(WORKSPACE.images.pixels(sample.image_hashes[0]))
        height = CAPTION_HEIGHT + picture.height
        if left + picture.width > SHEET_WIDTH:
            left, top = 0, bottom
        if top + height > SHEET_HEIGHT and sheets[-1]:
            sheets.append([])
            left, top, bottom = 0, 0, 0
        sheets[-1].append((left, top, picture, f"{number}: {sample.basis.object}?"))
        left, bottom = left + picture.width + 2, max(bottom, top + height)
    return sheets


def sheets():
    folder = work("label-errors/sheets")
    for batch, pictures in enumerate(numbered_pictures()):
        if any(folder.glob(f"{batch}-*.png")):
            continue
        for number, placed in enumerate(lay_out(pictures), 1):
            height = max(top + CAPTION_HEIGHT + picture.height for _, top, picture, _ in placed)
            sheet = Image.new("RGB", (SHEET_WIDTH, height), "white")
            for left, top, picture, caption in placed:
                sheet.paste(picture, (left, top + CAPTION_HEIGHT))
                ImageDraw.Draw(sheet).text((left + 2, top), caption, "black", font_size=16)
            sheet.save(folder / f"{batch}-{number}.png", compress_level=1)
    print(f"the sheets are in {folder}")


def tally(answers):
    given = {int(n): ANSWERS[a] for n, a in re.findall(r"(\d+)([yn?])", Path(answers).read_text())}
    verdicts, answered = {}, [batch for batch in numbered_pictures() if batch.keys() & given]
    shown = {number: picture for batch in answered for number, picture in batch.items()}
    if missing := [number for number in shown if number not in given]:
        sys.exit(f"{answers} has no answer for {missing}")
    print_acceptance([attempt for batch in finished_batches() for attempt in batch])
    for number, (recipe, sample) in shown.items():
        answer, label = given[number], sample.answers[0]
        verdict = "right" if answer == label else "doubtful" if answer == "doubtful" else "wrong"
        if verdict != "right":
            print(f"{number} {recipe} {sample.id}: labelled {label}, answered {answer}")
        for group in (recipe, "V1 to V3") if recipe.startswith("V") else (recipe,):
            verdicts.setdefault(group, Counter())[verdict] += 1
    for group, count in sorted(verdicts.items()):
        errors, total = count["wrong"] + count["doubtful"], count.total()
        low, high = binomtest(errors, total).proportion_ci(method="wilson")
        print(
            f"{group}: {count['wrong']} wrong and {count['doubtful']} doubtful of {total}, "
            f"{errors / total:.1%} ({low:.1%} to {high:.1%})"
        )


if __name__ == "__main__":
    {"make": make, "sheets": sheets, "tally": tally}[sys.argv[1]](*sys.argv[2:])
