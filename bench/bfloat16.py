"""What bfloat16 changes: SmolVLM-256M answers the same real questions in it and in float32.

python bench/bfloat16.py

The questions are 180 of POPE, 48 of RealWorldQA and 143 of ChartQA.
"""

import json
import shutil

import pandas as pd
from common import SMOLVLM, data, run_study, small_benchmarks, work

from vlb import api

TYPES = ("float32", "bfloat16")


def sources(folder):
    found = {name: source for name, source, _ in small_benchmarks(folder, 10, 48)}
    files = sorted(data("chartqa").glob("test_*_with_images.json"))
    questions = folder / "chartqa.json"
    questions.write_text(json.dumps([row for f in files for row in json.loads(f.read_text())]))
    charts = {"format": "jsonl", "path": str(questions), "images": str(data("chartqa/png"))}
    return found | {"chartqa": charts | {"protocol": "chartqa"}}


def main():
    shutil.rmtree(work("bfloat16-questions"))
    models = {dtype: SMOLVLM | {"dtype": dtype} for dtype in TYPES}
    results = run_study("bfloat16", benchmarks=sources(work("bfloat16-questions")), models=models)
    for name, answers in api.answers(results.parent).groupby("benchmark"):
        exact, rounded = (answers[answers.model == dtype].set_index("id") for dtype in TYPES)
        changed = {key: int((exact[key] != rounded[key]).sum()) for key in ("reply", "credit")}
        print(f"{name}: of {len(exact)} questions, these differ: {changed}")
    comparisons = pd.read_csv(results / "comparisons.csv")
    print(comparisons[comparisons.metric.str.contains("accuracy")].to_string())


if __name__ == "__main__":
    main()
