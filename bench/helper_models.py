"""The CPU time of a study of V1, `add` and `erase`, and the verdicts that bfloat16 changes.

python bench/helper_models.py time       builds the selected variants, from an empty cache
python bench/helper_models.py compare    repeats that study's verdicts in float32

The study asks POPE's questions about COCO photographs, with the composite editor and the default
checks. The time is the user and system time of `vlb run --cores 1 -- variants` and all its jobs,
from reading the annotations to the selection. Weights that are not yet downloaded add to it.
"""

import argparse
import resource
import shutil
from dataclasses import replace

import numpy as np
from common import coco, vlb, work, write_config

from vlb.benchmarks.core.sources import Sources
from vlb.bootstrap.gates import checks_by, make_gates
from vlb.bootstrap.pool import Namer
from vlb.bootstrap.verification import VERIFICATION
from vlb.config.bootstrap import Bootstrap
from vlb.config.loading import load_config
from vlb.hashing import seeded_order
from vlb.operators.core.cluster import Unit, clusters_of
from vlb.records import Attempt
from vlb.store.benchmark import Benchmark
from vlb.store.files import read_records
from vlb.store.workspace import Workspace

RECIPES = ["V1", "add", "erase"]
FOLDER = work("helper-models") / "study"


def study_workspace():
    stores = Workspace.at(FOLDER / "results/images", FOLDER / "cache", FOLDER / "resources/models")
    return stores.with_pinned_cpu_dtype()


def attempts_of(recipe):
    files = sorted(FOLDER.glob("results/work/coco/*/generated-*.jsonl"))
    return [a for file in files for a in read_records(file, Attempt) if a.recipe == recipe]


def measure_time(options):
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    write_config(
        FOLDER,
        benchmarks={"coco": coco(limit=options.images, splits=options.splits)},
        variants=RECIPES,
        bootstrap={"attempts": options.attempts},
        evaluate=[],
        cache="cache",
    )
    vlb("run", "--cores", 1, "--", "variants", "--quiet", "rules", "progress", folder=FOLDER)
    usage, workspace = resource.getrusage(resource.RUSAGE_CHILDREN), study_workspace()
    print(f"{workspace.cpu_dtype}: {usage.ru_utime:.0f} s user, {usage.ru_stime:.0f} s system")
    for kind in ("embeddings", "edits", "detections"):
        print(f"{kind}: {workspace.cache.usage(kind)[0]} cached")
    for recipe in RECIPES:
        print(f"{recipe}: {sum(not attempt.failure for attempt in attempts_of(recipe))} accepted")


def print_differences(name, pairs):
    """Each pair has a verdict and its value in the study's type, and then in float32."""
    admitted = sum(own[0] and not exact[0] for own, exact in pairs)
    rejected = sum(exact[0] and not own[0] for own, exact in pairs)
    gaps = [abs(own[1] - exact[1]) for own, exact in pairs]
    print(
        f"{name}: of {len(pairs)}, {admitted} pass only in the study's type and {rejected} only in "
        f"float32; the values differ by {np.mean(gaps):.4f} on average, and at most {max(gaps):.3f}"
    )


def compare_cutouts(config, workspaces):
    recogniser = config.bootstrap.verify.recogniser
    cutouts = Sources(config.benchmarks["coco"], workspaces[0]).cutouts(config.bootstrap)
    namers = [Namer(recogniser, [c.label for c in cutouts], own) for own in workspaces]
    values = ([namer.probability(cutout) for namer in namers] for cutout in cutouts)
    print_differences("cut-outs", [[(p >= recogniser.sure, p) for p in pair] for pair in values])


def compare_edits(config, workspaces, photographs):
    benchmark = Benchmark(FOLDER / "results/benchmarks/coco")
    clusters = clusters_of(benchmark.samples(), benchmark.scenes())
    drawn = {c.name: c for c in seeded_order(clusters, 0, name=lambda c: c.name)[:photographs]}
    verifiers = [make_gates(config.bootstrap, own)[0] for own in workspaces]
    for recipe in ("add", "erase"):
        by_picture = {
            attempt.samples[0].image_hashes[0]: attempt
            for attempt in attempts_of(recipe)
            if attempt.cluster in drawn and any(c.name == VERIFICATION for c in attempt.checks)
        }
        pairs = []
        for attempt in by_picture.values():
            unit = Unit(drawn[attempt.cluster], attempt.unit)
            checks = (checks_by(verifier, attempt, unit)[0] for verifier in verifiers)
            pairs.append([(check.passed, check.value) for check in checks])
        print_differences(recipe, pairs)


def compare(options):
    config, own = load_config(FOLDER / "config.yaml"), study_workspace()
    workspaces = [own, replace(own, cpu_dtype="float32")]
    compare_cutouts(config, workspaces)
    compare_edits(config, workspaces, options.images)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["time", "compare"])
    parser.add_argument("--images", type=int, default=50, help="to edit, or to compare edits of")
    parser.add_argument("--splits", nargs="+", default=["random", "popular", "adversarial"])
    parser.add_argument("--attempts", type=int, default=Bootstrap().attempts)
    options = parser.parse_args()
    {"time": measure_time, "compare": compare}[options.step](options)


if __name__ == "__main__":
    main()
