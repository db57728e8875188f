"""A toy study that runs every stage which needs no download, and every built-in operator."""

import csv
import json
import os
import re
import shlex
import shutil
import zlib
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from support import tiny_vision
from support.outputs import signature
from support.project import lines, write_lines
from support.release import V1
from support.server import likely, looks_at_shapes
from support.shapes import LABELS
from vlb.grouping import group_by
from vlb.hashing import seeded_order
from vlb.store.images import ImageStore

# Python imports this in every process that has its folder on PYTHONPATH.
_TRACER = """
import atexit, json, os, sys

opened = set()
sys.addaudithook(lambda event, details: event == "open" and opened.add(str(details[0])))


@atexit.register
def save():
    if sys.argv[0].endswith("launch.py"):
        with open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.json"), "w") as file:
            json.dump([sys.argv[1:], sorted(opened)], file)
"""
_SHAPES = {"instances": "shapes/instances.json", "images": "shapes/images"}
_ON_POPE = "V1 V2 V3 L1 L2 L3 L4 V1+L4 add erase blind beside reframe"


def _script(call):
    """Plays judge, grader, extractor and tested model. Replies depend on each word of a prompt."""
    draw = zlib.crc32(call.text.encode())
    if call.is_verdict:
        return f"{'Yes' if draw % 5 else 'No'}, for reason {draw}."
    if call.body.get("logprobs"):
        return likely(A=(1 + draw % 8) / 10, B=0.1)
    if "How good is its last reply" in call.text:
        return "ABCD"[draw % 4]
    if re.search(r"^A\. ", call.text, re.MULTILINE):
        return ["A", "B", "It is hard to say."][draw % 3]
    return looks_at_shapes(call) if draw % 4 else "No."


def run_study(project, monkeypatch):
    """Runs the study, and returns its jobs."""
    _configure(project)
    # The stored outputs must not depend on the processor.
    (project.folder / "resources/models").mkdir(parents=True, exist_ok=True)
    (project.folder / "resources/models/cpu_dtype").write_text("float32")
    traces = project.folder / "traces"
    traces.mkdir(exist_ok=True)
    (traces / "sitecustomize.py").write_text(_TRACER)
    monkeypatch.setenv("PYTHONPATH", str(traces), prepend=os.pathsep)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    project.run()
    return jobs_of(project)


def _table_row(number):
    """Returns a question with options in no natural order. The first has two images."""
    options = seeded_order(LABELS, number)[:3]
    images = [f"000{number % 8}.png", *(["0001.png"] if number == 0 else [])]
    question = f"Which is shown, in the view of visitor {number}?"
    return {"question": question, "options": options, "answer": "ABC"[number % 3], "image": images}


def _configure(project):
    folder = project.folder
    detector, sam, clip = (
        getattr(tiny_vision, f"save_{name}")(folder / name) for name in ("detector", "sam", "clip")
    )
    masks = {"model": sam, "points_per_side": 2}
    (folder / "photos").mkdir()
    for name in ("0000.png", "0001.png"):
        shutil.copy(project.shapes.images / name, folder / "photos")
    (folder / "objects.csv").write_text("image,objects\n0000.png,dog\n0001.png,cat\n")
    turns = enumerate(["What is in the image?", "Why is it there?"], 1)
    talk = {"image": "0000.png", "type": ["multi"]}
    write_lines(folder / "talk.jsonl", [talk | {"question_id": n, "question": q} for n, q in turns])
    write_lines(folder / "table.jsonl", map(_table_row, range(24)))
    project.server.script = _script
    project.verifies = True
    project.config |= {
        "benchmarks": {
            "pope": {"build": "pope", **_SHAPES, "splits": ["random"], "limit": 2, "positives": 1}
            | {"captions": "shapes/captions.json", "variants": _ON_POPE.split()},
            "vqa": {"build": "vqa", **_SHAPES, "limit": 2, "balanced": False}
            | {"variants": ["mirror", "permute", "none_right", "printed"]},
            "table": {"format": "jsonl", "path": "table.jsonl", **_SHAPES}
            | {"extractor": "seer", "variants": ["shuffle"]},
            "photos": {"build": "pope", "images": "photos", "min_objects": 1, "positives": 1}
            | {"objects": "objects.csv", "labeller": {"model": detector, "masks": masks}},
            "talk": {"format": "owleval", "path": "talk.jsonl", "images": "photos"}
            | {"grader": "seer", "variants": ["V2", "V3"]},
            "toy": {"frozen": str(V1 / "toy.zip")},
        },
        "bootstrap": {
            "judge": "seer",
            "attempts": 2,
            "verify": "none",
            "editor": {"backend": "composite", "cutouts": _SHAPES},
            "detector": {"model": detector, "threshold": 0.1},
            "masks": masks,
            "gates": [{"name": "aesthetic", "model": clip}],
            "local_fid": clip,
        },
        "leak_tests": {"table": None},
        "overlap": {"corpora": {"seen": {"images": "photos"}}, "encoder": clip, "threshold": 0.9},
        "review": {"votes": str(V1 / "votes.jsonl")},
    }


@dataclass
class Job:
    stage: str
    name: str
    inputs: set
    outputs: set
    opened: set
    signature: dict


def jobs_of(project):
    """Returns the jobs, as Snakemake's summary and the tracer describe them."""
    traces = (json.loads(path.read_text()) for path in project.folder.glob("traces/*.json"))
    opened = {tuple(words): paths for words, paths in traces}
    summary = project.run("--detailed-summary").splitlines()
    by_command = {}
    for row in csv.DictReader((x for x in summary if "\t" in x), delimiter="\t", quoting=3):
        by_command.setdefault(tuple(shlex.split(row["shellcmd"])[3:]), []).append(row)
    jobs = []
    for words, rows in by_command.items():
        outputs = {row["output_file"] for row in rows}
        contents = [_content(project.folder / path, project.folder) for path in sorted(outputs)]
        paths = (os.path.relpath(project.folder / path, project.folder) for path in opened[words])
        jobs.append(
            Job(
                stage=words[0],
                # A pin's name ends in a hash of the model's path.
                name=re.sub(r"^logs/|(-[0-9a-f]{8})?\.log$", "", words[-1]),
                inputs=set(rows[0]["input-file(s)"].split(",")),
                outputs=outputs,
                opened={path for path in paths if path.startswith(("results/", "resources/"))},
                signature=signature(contents, ImageStore(project.results / "images")),
            )
        )
    return jobs


def _content(path, folder):
    """Returns what a file holds, without the paths, times and hashes that differ between runs."""
    if path.parent.name == "models":
        return json.loads(path.read_text()) | {"source": None}
    if path.name in ("report.html", "manifest.json", "figures", "tables"):
        return None
    if path.is_dir():
        rows = (row for file in path.glob("*.parquet") for row in pq.read_table(file).to_pylist())
        return sorted((row["entry"], len(row["vector"])) for row in rows)
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    # The next two, and lists of images, are in the order of hashes, which one pixel changes.
    if path.suffix == ".npz":
        vectors = np.load(path)["vectors"]
        return vectors.shape, vectors.mean(axis=0)
    if path.suffix == ".json" and {"neighbours", "overlap"} & set(path.relative_to(folder).parts):
        search = json.loads(path.read_text())
        groups = group_by(search["matches"], lambda m: (m["entry"]["name"], m["relation"]))
        means = {key: (len(x), fmean(m["similarity"] for m in x)) for key, x in groups.items()}
        return search | {"matches": means}
    if path.suffix == ".jsonl":
        return lines(path)
    if path.suffix == ".json":
        return json.loads(path.read_text())
    text = path.read_text().replace(str(folder), "")
    return len(text.split()) if "markers" in path.parts else text
