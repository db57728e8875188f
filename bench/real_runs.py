"""Small studies with SmolVLM-256M, which show that each path runs on real weights.

python bench/real_runs.py coco|planner|benchmarks
"""

import json
import shutil
import sys

from common import SIGLIP, coco, data, run_study, work


def demon_with_stand_in_images():
    """DEMON's images are a manual download, so its real records get COCO photographs."""
    root, photographs = work("demon"), iter(sorted((data("coco") / "images").iterdir()))
    for task in ("NLVR2", "Spot-the-Diff"):
        source = data("demon") / task / "core/core.json"
        (root / task / "core/images").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, root / task / "core/core.json")
        for name in json.loads(source.read_text())["data"][0]["task_instance"]["images_path"]:
            shutil.copyfile(next(photographs), root / task / "core/images" / name)
    return str(root)


def seed_layout():
    """No SEED-Bench questions are at hand, so MMBench's samples stand in under its protocol."""
    return {
        "format": "tsv",
        "path": str(data("mmbench/MMBench_samples_EN.tsv")),
        "protocol": "seed",
    }


def coco_study():
    benchmarks = {"coco": coco(limit=20, splits=["adversarial"])}
    judge = {"model": "smol", "method": "paired"}
    run_study(
        "coco",
        benchmarks=benchmarks,
        variants=["V1", "V3", "L4", "V1+V3+L4"],
        bootstrap={"judge": judge, "attempts": 2},
    )


def planner_study():
    benchmarks = {
        "mme": {"format": "mme", "path": str(data("mme/MME_Benchmark")), "limit": 2},
        "mmbench": {
            "format": "tsv",
            "path": str(data("mmbench/MMBench_samples_EN.tsv")),
            "limit": 2,
            "circular": True,
        },
    }
    bootstrap = {
        "planner": "smol",
        "masks": {"backend": "sam", "points_per_side": 8},
        "gates": [{"name": "clipscore", "model": SIGLIP}],
        "judge": {"model": "smol", "method": "verdict", "max_tokens": 12},
        "attempts": 2,
    }
    run_study(
        "planner",
        benchmarks=benchmarks,
        variants=["V1", "V2", "V3", "L1", "L2", "L3", "L4"],
        bootstrap=bootstrap,
    )


def benchmarks_study():
    short, one = {"prompt": {"max_tokens": 32}}, {"limit": 1}
    foil = coco(build="foil", variants=["V1"], **one)
    benchmarks = {
        "pope": {
            "format": "pope",
            "path": str(data("pope/with_images")),
            "images": str(data("pope/images")),
            "splits": ["adversarial"],
            **one,
        },
        "foil_mined": foil | {"miner": {"captioner": "smol"}},
        "foil_likelihood": foil
        | {
            "miner": {"embedder": SIGLIP},
            "tasks": ["T1", "T2_nouns", "T3"],
            "variants": [],
            "prompt": {"method": "likelihood"},
        },
        "foil_occlusion": foil | {"tasks": ["T2_nouns"], "prompt": {"method": "occlusion"}},
        "valse": {
            "format": "valse",
            "path": str(data("foil_valse/foil-it.json")),
            "missing_images": "skip",
            "limit": 2,
        },
        "mme": {"format": "mme", "path": str(data("mme/MME_Benchmark")), "limit": 2},
        "mmbench": {
            "format": "tsv",
            "path": str(data("mmbench/MMBench_samples_EN.tsv")),
            "circular": True,
            "limit": 2,
            "variants": ["V3+L2", "permute", "blind"],
        },
        "seed": seed_layout() | {"limit": 2, "prompt": {"preset": "lmms-eval"}},
        "demon": {
            "format": "demon",
            "path": demon_with_stand_in_images(),
            "variants": ["V3+L2", "shuffle"],
            **short,
        },
        "owleval": {
            "format": "owleval",
            "path": str(data("owleval")),
            "splits": ["multi_turn"],
            "grader": "smol",
            **one,
            **short,
        },
        "photos": {
            "build": "pope",
            "images": str(few_photographs()),
            "min_objects": 1,
            "splits": ["popular"],
            "labeller": {"masks": "sam"},
        },
    }
    run_study("benchmarks", benchmarks=benchmarks, variants=["V3+L2"], bootstrap={"masks": "boxes"})
    captions = {
        "format": "captions",
        "path": str(data("coco/captions.json")),
        "instances": str(data("coco/instances.json")),
        "limit": 3,
        **short,
    }
    run_study(
        "captions",
        benchmarks={"captions": captions},
        variants=["V3"],
        bootstrap={"planner": "smol", "attempts": 2},
    )


def few_photographs():
    for path in sorted((data("coco_extra") / "images").iterdir())[:2]:
        if not (work("photographs") / path.name).exists():
            shutil.copyfile(path, work("photographs") / path.name)
    return work("photographs")


if __name__ == "__main__":
    {"coco": coco_study, "planner": planner_study, "benchmarks": benchmarks_study}[sys.argv[1]]()
