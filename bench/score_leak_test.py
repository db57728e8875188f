"""The scoring job on 15,000 multiple-choice questions, with the order test and three models.

python bench/score_leak_test.py. The questions are MMStar's, ten times over with numbered texts,
once with the options in columns and once inside the question. The replies are random.
"""

import random
import shutil

import openpyxl
from common import data, work, write_config
from million import apart, run_stage

from vlb.benchmarks.readers.inline_options import inline_options
from vlb.leaks.verdicts import leak_questions
from vlb.records import LETTERS, ORIGINAL, BenchmarkInfo, ImagePart, Prediction, Sample, TextPart
from vlb.store.files import write_records
from vlb.workflow import specs

QUESTIONS = 15_000
REPLIES = {
    "letter": "{letter}",
    "option": "{letter}. {option}",
    "sentence": "The picture shows {option}, so the answer is ({letter}).",
}


def questions(in_text):
    workbook = openpyxl.load_workbook(data("mmstar/llava_next_yi_34b_MMStar.xlsx"))
    header, *values = workbook.active.values
    rows = [dict(zip(header, row, strict=True)) for row in values]
    rows = [(row, inline) for row in rows if (inline := inline_options(row["question"]))]
    for n in range(QUESTIONS):
        row, inline = rows[n % len(rows)]
        text = f"{n}: {row['question'] if in_text else inline.stem}"
        yield Sample(
            id=f"{n}", unit=f"{n}", cluster=f"{n}", kind="choice", subset=row["category"],
            parts=[ImagePart(image=f"{n}.jpg"), TextPart(text=text)],
            options=inline.options, answers=[row["answer"]],
            meta={"options_in_text": "lettered"} if in_text else {},
        )  # fmt: skip


def predictions(samples, wording, chance):
    for sample in samples:
        letter = sample.answers[0] if chance.random() < 0.5 else chance.choice(sample.labels)
        reply = wording.format(letter=letter, option=sample.options[LETTERS.index(letter)])
        variant = sample.variant
        recipe, seed = (variant.recipe, variant.seed) if variant else (ORIGINAL, None)
        yield Prediction(id=sample.id, variant=recipe, seed=seed, reply=reply)


def write_study(folder, in_text):
    results, originals = folder / "results", list(questions(in_text))
    asked, chance = [*originals, *leak_questions(originals, is_shuffled=True)], random.Random(0)
    write_records(results / "benchmarks/b/samples.jsonl", originals)
    info = BenchmarkInfo(protocol="generic", shuffled=True)
    write_records(results / "benchmarks/b/benchmark.json", [info])
    for model, wording in REPLIES.items():
        write_records(results / f"predictions/{model}/b.jsonl", predictions(asked, wording, chance))
    write_config(
        folder,
        benchmarks={"b": {"format": "csv", "path": "config.yaml", "shuffled": True}},
        models={name: {"backend": "openai", "model": name} for name in REPLIES},
        leak_tests={"b": None},
    )
    place = "inside the question" if in_text else "in columns"
    print(f"options {place}: {len(asked) * len(REPLIES):,} replies", flush=True)


def main():
    folder = work("score-leak-test").resolve()
    for in_text in (False, True):
        apart(write_study, folder, in_text)
        run_stage(folder, "score", specs.whole_config)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
