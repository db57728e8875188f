"""What the measurements share. Each takes the real data from VLB_TEST_DATA."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
SMOLVLM = {
    "backend": "transformers",
    "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "processor": {"do_image_splitting": False},
}
SIGLIP = "google/siglip-base-patch16-224"


def data(name):
    if "VLB_TEST_DATA" not in os.environ:
        sys.exit("set VLB_TEST_DATA to the folder of real data; docs/architecture.md describes it")
    return Path(os.environ["VLB_TEST_DATA"], name).resolve()


def work(name):
    """A folder that lasts, so that a measurement can be run again from its cache."""
    folder = Path(os.environ.get("VLB_BENCH_DIR", ROOT / "bench" / "work"), name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def coco(name="coco", **settings):
    files = {key: str(data(name) / f"{key}.json") for key in ("instances", "captions")}
    return {"build": "pope", **files, "images": str(data(name) / "images"), **settings}


def coco_photographs(count):
    folders = ("coco", "coco_extra", "coco_fresh", "lvis", "pope", "mme")
    paths = (path for folder in folders for path in sorted(data(folder).rglob("*.jpg")))
    by_id = {path.stem.rpartition("_")[2]: path for path in paths}
    return list(by_id.values())[:count]


def write_config(folder, **config):
    shared = {"models": {"smol": SMOLVLM}, "cache": str(work("cache"))}
    (folder / "config.yaml").write_text(yaml.safe_dump(shared | config, sort_keys=False))


def vlb(*arguments, folder=None):
    """Runs the command, and returns its seconds and its peak memory in megabytes."""
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "vlb", *map(str, arguments)], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"vlb {arguments[0]} failed")
    return time.monotonic() - started, usage.ru_maxrss / 1024


def run_study(name, *targets, **config):
    folder = work(name)
    write_config(folder, **config)
    seconds, _ = vlb("run", "--", *targets, "--quiet", "rules", "progress", folder=folder)
    print(f"{name}: {seconds:.0f} s, results in {folder / 'results'}")
    return folder / "results"


def first_pope_images(folder, count=10):
    """The questions of all three splits about the first images, as a folder of POPE files."""
    (folder / "questions").mkdir()
    for path in sorted(data("pope/with_images").iterdir()):
        rows = path.read_text().splitlines()
        names = list(dict.fromkeys(json.loads(row)["image"] for row in rows))[:count]
        kept = [row + "\n" for row in rows if json.loads(row)["image"] in names]
        (folder / "questions" / path.name).write_text("".join(kept))
    return folder / "questions"


def small_benchmarks(folder, pope_images, realworldqa_images):
    """Imports POPE, with 18 questions per image, and RealWorldQA, with one. A count of 0 leaves
    a benchmark out. Yields each one's name, settings and folder."""
    sources = {}
    if pope_images:
        questions = first_pope_images(folder, pope_images)
        sources["pope"] = {"format": "pope", "path": questions, "images": data("pope/images")}
    if realworldqa_images:
        images, table = data("realworldqa/images"), folder / "realworldqa.tsv"
        with data("realworldqa/RealWorldQA_local.tsv").open(newline="") as file:
            header, *rows = csv.reader(file, delimiter="\t")
        shown = [row for row in rows if (images / Path(row[-1]).name).exists()]
        with table.open("w", newline="") as file:
            csv.writer(file, delimiter="\t").writerows([header, *shown[:realworldqa_images]])
        settings = {"format": "tsv", "path": table, "images": images, "protocol": "realworldqa"}
        sources["realworldqa"] = settings
    for name, source in sources.items():
        arguments = [source["format"], source["path"], "--images", source["images"]]
        vlb("import", *arguments, "--set", f"protocol={name}", "--out", folder / name)
        yield name, {key: str(value) for key, value in source.items()}, folder / name
