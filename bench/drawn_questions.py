"""The figures of docs/reference/drawn.md.

python bench/drawn_questions.py speed N     time and memory to draw N questions
python bench/drawn_questions.py guessing N  what replies without the picture get, on those N
python bench/drawn_questions.py curves      two small models on 180 questions
python bench/drawn_questions.py pictures    draws docs/drawn.jpg
"""

import csv
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil
import yaml
from common import ROOT, SMOLVLM, work
from PIL import Image, ImageOps
from sklearn.feature_extraction.text import TfidfVectorizer

from vlb import api
from vlb.benchmarks.drawn.build import Place, draw_question
from vlb.grouping import group_by
from vlb.registry import DRAWN_KINDS
from vlb.scoring.replies.exact_answer import is_time, matches_exact

NEIGHBOURS = 15


def speed(count):
    """The memory is the peak of the sum over the command and its workers."""
    folder = work(f"drawn/{count}")
    shutil.rmtree(folder)
    command = [sys.executable, "-m", "vlb", "build", "drawn", "--set", f"questions={count}"]
    started, peak = time.monotonic(), 0
    process = psutil.Popen([*command, "--seed", "2000", "--out", folder], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.5)
    print(f"{count} questions: {time.monotonic() - started:.0f} s, {peak / 1e6:.0f} MB")


def is_right(sample, answer_of):
    """Whether another sample's answer is also this one's."""
    names, reply, answer = sample.meta["names"], answer_of.answers[0], sample.answers[0]
    is_alike = (bool(names), is_time(answer)) == (bool(answer_of.meta["names"]), is_time(reply))
    return is_alike and matches_exact(reply, answer, names, sample.meta["tolerance"])


def guessing(count):
    """The best fixed reply, and the reply that suits the most similar other questions best."""
    cells = group_by(api.samples(work(f"drawn/{count}")), lambda s: (s.subset, s.groups["level"]))
    worst = {kind: Counter() for kind, _ in cells}
    for (kind, _), samples in cells.items():
        right = np.array([[is_right(s, other) for other in samples] for s in samples])
        vectors = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(s.text for s in samples)
        similarity = (vectors @ vectors.T).toarray() - 2 * np.eye(len(samples))
        nearest = np.argsort(-similarity, kind="stable")[:, :NEIGHBOURS]
        chosen = [own[right[np.ix_(own, own)].sum(axis=0).argmax()] for own in nearest]
        by_text = right[np.arange(len(samples)), chosen].mean()
        worst[kind] |= Counter(fixed=right.mean(axis=0).max(), by_text=by_text)
    for kind, shares in worst.items():
        print(
            f"{kind}, at its worst level: fixed {shares['fixed']:.1%}, text {shares['by_text']:.1%}"
        )


def curves():
    folder, short = work("drawn/curves"), SMOLVLM | {"max_tokens": 24, "dtype": "bfloat16"}
    config = {
        "benchmarks": {
            "drawn": {"build": "drawn", "questions": 180, "levels": [1, 2, 3, 4, 5, 10]}
        },
        "models": {
            f"smol-{size.lower()}": short | {"model": f"HuggingFaceTB/SmolVLM-{size}-Instruct"}
            for size in ("256M", "500M")
        },
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    subprocess.run(
        [sys.executable, "-m", "vlb", "run", "--", "--cores", "1"], cwd=folder, check=True
    )
    with (folder / "results/metrics.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if r["metric"] == "accuracy" and "/" in r["subset"]]
    for name, own in group_by(rows, lambda r: (r["model"], r["subset"].split("/")[0])).items():
        own.sort(key=lambda row: int(row["subset"].rpartition("=")[2]))
        print(*name, *(round(float(row["value"]) * float(row["n"])) for row in own))


def pictures():
    """Levels 1, 5 and 10 of each kind, from left to right."""
    kinds, size = sorted(DRAWN_KINDS.built_in), (460, 400)
    page = Image.new("RGB", (3 * size[0], len(kinds) * size[1]), "white")
    for row, kind in enumerate(kinds):
        for column, level in enumerate((1, 5, 10)):
            question = draw_question(Place(kind, level, 1), 0)
            picture = Image.fromarray(question.sheet.pixels())
            fitted = ImageOps.contain(picture, (size[0] - 12, size[1] - 12), Image.LANCZOS)
            page.paste(ImageOps.expand(fitted, 1, "grey"), (column * size[0], row * size[1]))
            print(f"{kind} {level}: {question.text} -> {question.answer}")
    page.save(ROOT / "docs/drawn.jpg", quality=80)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
