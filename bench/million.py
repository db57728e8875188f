"""A million predictions scored, a million vectors searched, and a report on 100,000 samples.

python bench/million.py [score] [search] [report] [runs]. The replies and vectors are random.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice, product

import numpy as np
from common import ROOT, SIGLIP, data, work, write_config
from playwright.sync_api import sync_playwright

from vlb.config.loading import load_config
from vlb.operators.core.words import ContextStep
from vlb.records import BenchmarkInfo, History, ImagePart, Prediction, Sample, TextPart
from vlb.scoring import replies
from vlb.store.files import write_records
from vlb.store.images import ImageStore
from vlb.store.pixels import normalise
from vlb.workflow import specs
from vlb.workflow.study import Study

RECIPES = ["V1", "V3", "L4", "V1+L4"]
PIECES = ["\n", " ", "*", "<think>", "\\boxed{", "answer:", "A, ", "1"]


def run_stage(folder, stage, *settings, **wildcards):
    """One job as Snakemake would start it, with the settings that its rule names."""
    os.chdir(folder)
    study = Study(load_config(folder / "config.yaml"), sys.executable, bool)
    spec = study.stage(stage).settings(*settings)(wildcards)
    values = [f"{name}={value}" for name, value in wildcards.items()]
    started = time.monotonic()
    job = subprocess.Popen([*study.launcher, stage, *values, *spec, os.devnull])
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0
    seconds, cpu_seconds = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"{stage}: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB")


def apart(function, *arguments):
    """A child's peak memory starts from its parent's, so inputs are made elsewhere."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def write_study(folder, count, recipes, models):
    """The report's examples hardly ever share a picture, which is its worst case."""
    results, chance = folder / "results", random.Random(0)
    photographs = [
        normalise(file.read_bytes()).data for file in sorted((data("coco") / "images").iterdir())
    ]
    store = ImageStore(results / "images")
    hashes = [store.put(own + b"%d" % n) for n, own in enumerate(islice(cycle(photographs), 4000))]

    def samples(recipe):
        history = recipe and History(
            recipe=recipe,
            seed=0,
            attempt=1,
            status="accepted",
            steps=[ContextStep(operator="L4", planner="rules", text="A remark.")],
        )
        for n in range(count):
            image = ImagePart(
                image=f"{n // 10}.jpg", sha256=hashes[(n + 997 * len(recipe or "")) % len(hashes)]
            )
            yield Sample(
                id=f"{n}", unit=f"{n}", cluster=f"{n // 10}", kind="yes_no", subset=f"split{n % 3}",
                parts=[image, TextPart(text=f"Is there a thing of kind {n % 80} in the image?")],
                answers=["yes" if n % 2 else "no"], variant=history,
            )  # fmt: skip

    write_records(results / "benchmarks/b/samples.jsonl", samples(None))
    write_records(results / "benchmarks/b/scenes.jsonl", [])
    write_records(results / "benchmarks/b/benchmark.json", [BenchmarkInfo(protocol="pope")])
    for recipe in recipes:
        write_records(results / f"variants/b/{recipe}/seed0/samples.jsonl", samples(recipe))
        write_records(results / f"variants/b/{recipe}/seed0/attempts.jsonl", [])
    for model in models:
        rows = (
            Prediction(
                id=f"{n}",
                variant=r,
                seed=None if r == "original" else 0,
                reply="Yes." if (chance.random() < 0.85) == n % 2 else "No.",
            )
            for r in ("original", *recipes)
            for n in range(count)
        )
        write_records(results / f"predictions/{model}/b.jsonl", rows)
    settings = {name: {"backend": "openai", "model": name} for name in models}
    write_config(
        folder,
        benchmarks={"b": {"build": "pope", "dataset": "demo"}},
        variants=recipes,
        models=settings,
    )


def write_vectors(folder):
    random = np.random.default_rng(0)
    corpus = random.standard_normal((1_000_000, 768), dtype=np.float32)
    np.save(folder / "corpus.npy", corpus)
    queries = corpus[::1000] + 0.1 * random.standard_normal((1000, 768), dtype=np.float32)
    (folder / "results/work/b/1of1").mkdir(parents=True)
    np.savez(
        folder / "results/work/b/1of1/vectors.npz",
        hashes=[f"{n}" for n in range(1000)],
        vectors=queries,
    )
    overlap = {"corpora": {"c": {"embeddings": "corpus.npy"}}, "encoder": SIGLIP, "threshold": 0.9}
    write_config(folder, benchmarks={"b": {"build": "pope", "dataset": "demo"}}, overlap=overlap)


def open_report(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.monotonic()
        page.goto(path.as_uri())
        page.wait_for_selector("#examples article")
        print(
            f"report.html: {path.stat().st_size / 1e6:.1f} MB, opens in "
            f"{time.monotonic() - started:.1f} s"
        )


def read_long_runs():
    """A model that is stuck repeats itself, and a quadratic reader would need minutes for that."""
    readers = [
        lambda reply: replies.read_yes_no(reply, "dog"),
        lambda reply: replies.read_choice(reply, ["a red kite", "a blue boat"]),
        lambda reply: replies.read_word(reply, ["dog", "bed"]),
        replies.read_open,
        replies.read_number,
    ]
    seconds = []
    for piece, read in product(PIECES, readers):
        started = time.process_time()
        read("a" + piece * (60_000 // len(piece)) + "b")
        seconds.append(time.process_time() - started)
    print(f"the slowest reading of a run of 60,000 characters: {max(seconds):.2f} s")


def main(*parts):
    if "runs" in parts:
        read_long_runs()
    folder = work("million").resolve()
    if "score" in parts:
        print("a million originals, one model")
        apart(write_study, folder, 1_000_000, [], ["m"])
        run_stage(folder, "score", specs.whole_config)
    if "report" in parts:
        print("100,000 originals, four recipes, two models")
        apart(write_study, folder, 100_000, RECIPES, ["m", "n"])
        run_stage(folder, "score", specs.whole_config)
        run_stage(folder, "audit_text", specs.recipes, benchmark="b")
        run_stage(folder, "report", specs.whole_config)
        open_report(folder / "results/report.html")
    if "search" in parts:
        apart(write_vectors, folder)
        run_stage(
            folder,
            "search",
            specs.one_corpus,
            specs.bootstrapped_recipes,
            benchmark="b",
            corpus="c",
            part="1of1",
        )
        print(
            "found:",
            (folder / "results/work/b/neighbours/c/1of1.json").read_text().count('"similarity"'),
        )
    os.chdir(ROOT)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:] or ("score", "report", "search", "runs"))
