"""A scripted study, scored and reported in this process."""

import random
import re
from contextlib import chdir
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from support.bench import Bench
from support.samples import config_of, sample
from support.server import ScriptedServer
from support.shapes import write_shapes
from vlb.audit.text.rows import TextAuditRow
from vlb.benchmarks.foil.tasks import FoilPair, foil_samples
from vlb.bootstrap.selection import probed
from vlb.records import ORIGINAL, BenchmarkInfo, History, ImagePart, Prediction, TextPart
from vlb.scoring.items import Said
from vlb.store.files import write_lines, write_records
from vlb.store.spreadsheets import write_rows
from vlb.store.workspace import Workspace
from vlb.workflow import layout
from vlb.workflow.job import Job, Spec
from vlb.workflow.stages.reporting import report
from vlb.workflow.stages.scores import score

MARKUP = "</script><img src=x onerror=alert(1)><!--"
LONG = "Qwen2.5-VL-72B-Instruct-AWQ-sft_mixture_v3-lr2e-5-checkpoint-12000"
SMALL_EDIT = (300, 200, 13, 17)


@dataclass
class Scripted:
    """One benchmark."""

    protocol: str
    originals: list
    variants: dict = field(default_factory=dict)
    """By recipe."""
    attempts: dict = field(default_factory=dict)


def reported(folder, benchmarks, reply, models, **keys):
    """Returns the results folder. `reply` takes a model's name and a sample."""
    # To the leak tests, any two of these are draws with different seeds.
    source = {"build": "drawn"} if "leak_tests" in keys else {"build": "pope", "dataset": "demo"}
    config = config_of(
        benchmarks={
            name: source | {"seed": seed, "variants": list(benchmark.variants)}
            for seed, (name, benchmark) in enumerate(benchmarks.items())
        },
        models={
            name: {"backend": "openai", "model": name, **more} for name, more in models.items()
        },
        **{"bootstrap": {"verify": "none"}} | keys,
    )
    job = Job(Spec(fingerprints={}, cache=folder / "cache", config=config), {})
    with chdir(folder):
        for name, benchmark in benchmarks.items():
            _write(job, name, benchmark, reply)
        score(job)
        report(job)
    return folder / "results"


def _write(job, name, benchmark, reply):
    write_records(
        job.path(layout.INFO, benchmark=name), [BenchmarkInfo(protocol=benchmark.protocol)]
    )
    write_records(job.path(layout.SAMPLES, benchmark=name), benchmark.originals)
    write_lines(job.path(layout.SCENES, benchmark=name), [])
    write_rows(job.path(layout.TEXT_AUDIT, benchmark=name), TextAuditRow, [])
    asked = list(benchmark.originals)
    config = job.spec.config
    for recipe, seed in product(config.recipes(name), config.seeds_of(name)):
        where = {"benchmark": name, "recipe": recipe.name, "seed": seed}
        if recipe.probe:
            sources = benchmark.variants.get(recipe.unprobed.name, benchmark.originals)
            variants = probed(sources, recipe, seed=seed)
        else:
            variants = [
                one.model_copy(update={"variant": one.variant.model_copy(update={"seed": seed})})
                for one in benchmark.variants[recipe.name]
            ]
        write_records(job.path(layout.VARIANT_SAMPLES, **where), variants)
        write_records(job.path(layout.ATTEMPTS, **where), benchmark.attempts.get(recipe.name, []))
        asked += variants
    for model in job.spec.config.tested:
        path = job.path(layout.PREDICTIONS, model=model, benchmark=name)
        write_records(path, (_prediction(one, reply(model, one)) for one in asked))


def _prediction(one, said):
    where = {"variant": one.variant.recipe, "seed": one.variant.seed} if one.variant else {}
    if isinstance(said, Exception):
        return Prediction(id=one.id, reply="", status="error", detail=str(said), **where)
    reply, status = (said.reply, said.status) if isinstance(said, Said) else (said, "ok")
    return Prediction(id=one.id, reply=reply, status=status, **where)


def recipe_of(one):
    return one.variant.recipe if one.variant else ORIGINAL


def as_variants(samples, recipe, status="accepted", steps=(), **changes):
    history = History(recipe=recipe, seed=0, attempt=1, status=status, steps=list(steps))
    return [one.model_copy(update={"variant": history, **changes}) for one in samples]


def yes_or_no(count, sha, prefix=""):
    """Each with an image of its own, as far as the statistics go. Even numbers are a yes."""
    return [
        sample(f"Is there a kite {n} in the image?", ("yes", "no")[n % 2], f"{prefix}{n}", sha)
        for n in range(count)
    ]


def counterfactuals(samples):
    present, absent = ([one for one in samples if one.answers == [x]] for x in ("yes", "no"))
    return {
        "add": as_variants(absent, "add", answers=["yes"]),
        "add_sham": as_variants(absent, "add_sham"),
        "erase": as_variants(present, "erase", answers=["no"]),
        "erase_sham": as_variants(present, "erase_sham"),
    }


def answer(one, is_right):
    right = one.answers[0]
    return right if is_right else next(label for label in one.labels if label != right)


def number_of(one):
    return int(re.search(r"\d+", one.id)[0])


def workspace_in(folder):
    return Workspace.at(folder / layout.IMAGES, folder / "cache", folder / layout.PINS)


def ramp(workspace, colour, shape=(480, 640), edit=None):
    pixels = (np.linspace(0.3, 1, shape[1])[None, :, None] * np.full((*shape, 3), colour)).astype(
        "u1"
    )
    if edit:
        x, y, width, height = edit
        pixels[y : y + height, x : x + width] = (255, 0, 0)
    return workspace.images.put_pixels(pixels)


def _judged_captions(bench):
    """The real judge's verdicts name the caption that each is about."""
    bench.server.script = lambda call: next(
        f"{'No' if word == 'zebra' else 'Yes'}, for the {word}. {MARKUP}"
        for word in ("zebra", "cow", "dog")
        if f"a {word} in" in call.text.lower()
    )
    image = ImagePart(image="0.png", sha256=bench.sha)
    originals = [
        one
        for foil in ("cow", "zebra")
        for one in foil_samples(
            FoilPair(
                foil, "test", image, foil, "A dog in a field.", f"A {foil} in a field.", "dog", foil
            ),
            ["T1"],
            [],
        )
    ]
    made = {name: bench.make(name, originals, judge="m") for name in ("V3", "V3+L4")}
    variants, attempts = ({name: pair[i] for name, pair in made.items()} for i in (0, 1))
    return Scripted("foil", originals, variants, attempts)


def _questions_on_two_pictures(workspace, removal):
    """Multiple choice. Each variant has a tiny edit in its second picture."""
    first = ramp(workspace, (90, 160, 230), shape=(300, 200))
    before, after = (ramp(workspace, (120, 220, 140), edit=edit) for edit in (SMALL_EDIT, None))

    def parts(second):
        images = [ImagePart(image=f"{sha[:6]}.png", sha256=sha) for sha in (first, second)]
        return [TextPart(text="Which of these"), *images, TextPart(text="is wider than tall?")]

    options = [
        "the first",
        "the second",
        "both of them, by more than a third of the height",
        MARKUP,
    ]
    originals = [
        sample(
            answer="ABCD"[n % 4],
            name=f"two #{n}?&",
            options=options,
            parts=parts(before),
            subset=f"部分_{n % 2} & 50%",
        )
        for n in range(8)
    ]
    step = removal.model_copy(update={"image": before, "box": SMALL_EDIT})
    edited = as_variants(originals, "V2", steps=[step], parts=parts(after))
    return Scripted("generic", originals, {"V2": edited, "shuffle": None})


def _reply(model, one):
    """`base` sees well. The long name has memorised `public`, and fails on 55 of its V3."""
    recipe = recipe_of(one)
    if model == "coin":
        return random.Random(one.id + recipe).choice(one.labels)
    if recipe.endswith("blind"):
        return "yes"
    if model == LONG and one.subset == "fresh":
        return answer(one, number_of(one) >= 8)
    if model == LONG and one.id.startswith("p"):
        is_lost = recipe in ("add", "erase") or (recipe.startswith("V3") and number_of(one) < 55)
        return f"{answer(one, False)} {MARKUP}" if is_lost else answer(one, True)
    return answer(one, True)


def rich_study(folder):
    """Everything that the page can show, but for overlap and votes."""
    workspace = workspace_in(folder)
    with ScriptedServer() as server:
        bench = Bench(write_shapes(folder / "shapes", count=2), workspace, server)
        removal = next(v for v in bench.make("V2")[0] if v.variant.steps).variant.steps[0]
        captions = _judged_captions(bench)
    public, other = (yes_or_no(80, sha, "p") for sha in (bench.sha, ramp(workspace, (9, 9, 9))))
    control = [one.model_copy(update={"subset": "fresh"}) for one in other]
    recipes = {name: as_variants(public, name) for name in ("V3", "L4", "V3+L4")}
    benchmarks = {
        "public": Scripted("pope", public, recipes | counterfactuals(public) | {"blind": None}),
        "control": Scripted("pope", control, counterfactuals(control)),
        "captions": captions,
        "pairs": _questions_on_two_pictures(workspace, removal),
    }
    models = {
        "base": {"series": "$run_1$", "step": 100},
        LONG: {"series": "$run_1$", "step": 900},
        "coin": {},
    }
    return reported(
        folder, benchmarks, _reply, models, baseline="base", leak_tests={"public": "control"}
    )
