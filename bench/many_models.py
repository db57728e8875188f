"""How often the ranges of ranks hold, how long 168 models take, and which labels are doubted.

python bench/many_models.py [coverage] [speed] [labels]

`coverage` resamples the marks of 20 real models: random ones, the closest ones, and the closest
with right answers taken away until they are tied.
"""

import json
import os
import sys
import time

import numpy as np
import pandas as pd
from common import data, work

from vlb.config.base import validate
from vlb.config.root import Config
from vlb.records import LETTERS, BenchmarkInfo, Prediction, Sample, TextPart
from vlb.scoring.analysis import measure
from vlb.scoring.doubts import doubted_labels
from vlb.scoring.estimates import share_of
from vlb.scoring.items import Said, items_of
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.ranks import rank_ranges, ranks
from vlb.scoring.table import Scorer
from vlb.store.files import write_records
from vlb.workflow import layout
from vlb.workflow.job import Job, Spec
from vlb.workflow.stages.reporting import report
from vlb.workflow.stages.scores import score

BENCHMARKS, RESAMPLES, CHOSEN = ("MMMU_DEV_VAL", "AI2D_TEST"), 1000, 20
CHANGED, LISTED, TRIALS = 50, 100, 20


def marks_of(name):
    return pd.read_csv(data(f"marks/{name}.csv"), index_col=0).astype(float)


def question(name, answer, options, subset="all"):
    return Sample(
        id=name, unit=name, cluster=name, kind="choice", subset=subset, answers=[answer],
        parts=[TextPart(text=f"Question {name}")], options=[f"option {n}" for n in range(options)],
    )  # fmt: skip


def choices_of_models(marks):
    """Twenty at random, the twenty closest together, and twenty that are exactly tied."""
    random = np.random.default_rng(0)
    yield "at random", marks[:, random.choice(marks.shape[1], CHOSEN, replace=False)]
    in_order = marks[:, np.argsort(marks.mean(axis=0))]
    scores = in_order.mean(axis=0)
    start = np.argmin(scores[CHOSEN - 1 :] - scores[: 1 - CHOSEN])
    closest = in_order[:, start : start + CHOSEN]
    yield "closest", closest
    tied = closest.copy()
    for own in tied.T:
        surplus = int(own.sum() - closest[:, 0].sum())
        own[random.choice(np.flatnonzero(own), surplus, replace=False)] = 0
    yield "tied", tied


def coverage():
    """The marks are the population. A tied model's range must hold every rank of its tie."""
    for name in BENCHMARKS:
        for choice, marks in choices_of_models(marks_of(name).to_numpy()):
            random, count, truth = np.random.default_rng(1), len(marks), marks.sum(axis=0)
            best, worst = 1 + (truth[:, None] > truth).sum(0), (truth[:, None] >= truth).sum(0)
            held, widths = [], []
            for _ in range(RESAMPLES):
                drawn = marks[random.integers(count, size=count)]
                scores = [share_of(np.arange(count), own, count) for own in drawn.T]
                _, low, high = np.transpose(rank_ranges(scores))
                held.append(((low <= best) & (worst <= high)).all())
                widths.append(np.mean(high - low + 1))
            print(
                f"{name}, {choice}, within {np.ptp(truth) / count:.1%}: all ranks held in "
                f"{np.mean(held):.1%}; a range has {np.mean(widths):.1f} ranks"
            )


def speed():
    """Runs the stages `score` and `report` on replies that are right where the marks are."""
    for name in BENCHMARKS:
        marks = marks_of(name).rename(index=str)
        os.chdir(folder := work(f"many_models/{name}"))
        settings = {
            "benchmarks": {"b": {"build": "pope", "dataset": "demo", "variants": []}},
            "models": {model: {"backend": "openai", "model": model} for model in marks},
        }
        job = Job(Spec(fingerprints={}, cache=folder, config=validate(Config, settings)), {})
        labels = np.arange(len(marks)) % 4
        files = {
            layout.INFO: [BenchmarkInfo(protocol="generic")],
            layout.SAMPLES: [
                question(n, LETTERS[label], 4) for n, label in zip(marks.index, labels, strict=True)
            ],
            layout.SCENES: [],
            layout.TEXT_AUDIT: [],
        }
        for path, records in files.items():
            write_records(job.path(path, benchmark="b"), records)
        random = np.random.default_rng(0)
        for model, right in marks.items():
            said = (labels + (1 - right) * random.integers(1, 4, len(marks))) % 4
            replies = (Prediction(id=n, reply=LETTERS[int(x)]) for n, x in said.items())
            write_records(job.path(layout.PREDICTIONS, model=model, benchmark="b"), replies)
        for stage in (score, report):
            started, used = time.monotonic(), time.process_time()
            stage(job)
            print(
                f"{name}, {marks.shape[1]} models, {len(marks):,} questions, {stage.__name__}: "
                f"{time.process_time() - used:.1f} s of CPU in {time.monotonic() - started:.1f} s"
            )


def labels():
    """Uses the letters that BLINK's authors extracted. A task's labels give its options."""
    key = json.loads(data("blink/val_answers.json").read_text())
    names, right = list(key), np.array([LETTERS.index(answer[1]) for answer in key.values()])
    tasks = [name.rpartition("_")[0] for name in names]
    options = pd.Series(right).groupby(tasks).transform("max").to_numpy() + 1
    replies = {}
    for path in sorted(data("blink/answers").iterdir()):
        said = pd.read_json(path, lines=True).set_index("idx")["prediction"]
        replies[path.stem] = [Said(said[name]) for name in names]
    found = []
    for seed in range(TRIALS):
        random, given = np.random.default_rng(seed), right.copy()
        changed = random.choice(len(names), CHANGED, replace=False)
        given[changed] = (right[changed] + random.integers(1, options[changed])) % options[changed]
        samples = list(items_of(map(question, names, [LETTERS[x] for x in given], options, tasks)))
        table = OutcomeTable.of(Scorer("blink", "generic", "careful", samples), samples, replies)
        ranked = ranks("blink", {model: measure(table, model) for model in table.models})
        doubted = {row.id for row in doubted_labels(table, ranked)[:LISTED]}
        found.append(sum(names[place] in doubted for place in changed))
    print(
        f"Of {CHANGED} changed labels, the {LISTED} most doubted hold {np.mean(found):.1f} "
        f"({min(found)} to {max(found)} in {TRIALS} trials); a random draw would hold "
        f"{CHANGED * LISTED / len(names):.1f}"
    )


if __name__ == "__main__":
    for part in (coverage, speed, labels):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
