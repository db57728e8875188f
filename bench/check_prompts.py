"""Compares each preset's prompts with those that the tool's own code makes of the real questions.

    python bench/check_prompts.py LMMS_EVAL_CHECKOUT VLMEVALKIT_CHECKOUT [DATASET...]

Their functions are read from the checkouts and run as they are, so neither need be installed.
Equal means the same texts and pictures in the same order. The pictures are stand-ins.
Each pair that differs is written to standard error.

The published result is for lmms-eval at 75571cfe and VLMEvalKit at e8e78f05. Of the five prompts
that differ beyond white space, lmms-eval drops words from one of MMMU and shows one of MMMU-Pro's
options as a single list, and VLMEvalKit hides an option `nan` in three of MMStar. SEED-Bench, AI2D
and BLINK are compared on MMBench's questions, and DocVQA on TextVQA's. MMMU's open questions are
not compared. lmms-eval has no preset for MathVista and LogicVista.
"""

import ast
import json
import re
import string
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from common import data
from peers import lifted
from PIL import Image

from vlb import api
from vlb.benchmarks.readers.inline_options import inline_options
from vlb.registry import DATASETS

TASKS, KIT = Path(sys.argv[1], "lmms_eval/tasks"), Path(sys.argv[2], "vlmeval/dataset")
PICTURES = {f"{n}.png": Image.new("RGB", (16, 16), (n, n, n)) for n in range(1, 8)}
FIRST = "1.png"


def task_settings(file):
    own = yaml.safe_load(file.read_text().replace("!function ", ""))
    return (task_settings(file.with_name(own["include"])) if "include" in own else {}) | own


def lmms_eval(task):
    """Returns the function from a row to what lmms-eval gives a chat model."""
    file = TASKS / f"{task}.yaml"
    settings = task_settings(file)
    module = settings["doc_to_visual"].partition(".")[0]
    names = lifted(file.with_name(f"{module}.py"), config=settings)
    if "mmbench" in task:
        evaluator = lifted(file.with_name("mmbench_evals.py"))["MMBench_Evaluator"]
        heading = task_settings(file.with_name("mmbench.yaml"))["metadata"]["sys_prompt"]
        names["mmbench_evaluator"] = evaluator(sys_prompt=heading)
    default = settings.get("lmms_eval_specific_kwargs", {}).get("default")

    def call(key, *arguments):
        function = names.get(settings[key].partition(".")[2])
        return function(*filter(None, arguments)) if function else settings[key]

    def ask(row):
        row = {k: PICTURES.get(v, v) if isinstance(v, str) else v for k, v in row.items()}
        row["image"] = [row["image"]] if "seed" in task else row.get("image")
        if "doc_to_messages" in settings:
            (message,) = call("doc_to_messages", row, default)
            return [part.get("url", part.get("text")) for part in message["content"]]
        return [*call("doc_to_visual", row), call("doc_to_text", row, default)]

    return ask


def vlmevalkit(class_name, dataset=""):
    """Returns the function from a row to what VLMEvalKit gives a model."""
    files = (KIT / f"image_{x}.py" for x in ("base", "mcq", "yorn", "vqa", "caption"))
    names = lifted(*files, abstractmethod=lambda f: f, toliststr=list, istype=lambda *_: True)
    table = object.__new__(names[class_name])
    table.dataset_name, table.meta_only = dataset, True
    names["ImageBaseDataset"].load_data = lambda _, row: pd.DataFrame([row])

    def ask(row):
        row = row if "question" in row else row | dict(table.load_data(row).iloc[0])
        options = ast.literal_eval(str(row.get("options", [])))
        options = options[0] if len(options) == 1 else options  # One row lists them in a list.
        if dataset == "MMStar":
            row = row | {"question": (inline := inline_options(row["question"])).stem}
            options = inline.options
        # Its tables have a column per option, in which pandas reads 'nan' as missing.
        row |= {x: o for x, o in zip(string.ascii_uppercase, options, strict=False) if o != "nan"}
        row["image_path"] = [v for k, v in row.items() if re.fullmatch(r"image(_\d)?", k)]
        parts = table.build_prompt(row)
        return [PICTURES[p["value"]] if p["type"] == "image" else p["value"] for p in parts]

    return ask


def read(name):
    path = data(name)
    if path.suffix in (".xlsx", ".tsv"):
        plain = {"dtype": str, "keep_default_na": False, "na_values": [""]}
        table = pd.read_excel(path, **plain) if "x" in path.suffix else pd.read_table(path, **plain)
        return [row.dropna().to_dict() for _, row in table.iterrows()]
    text = path.read_text()
    return json.loads(text) if "}\n{" not in text else [*map(json.loads, text.splitlines())]


def only(rows, *keys, **more):
    return [{k: row[k] for k in keys if k in row} | {"image": FIRST} | more for row in rows]


def asked(questions, **more):
    return [{"question": text, "answer": "yes", "image": FIRST} | more for text in questions]


def comparisons():
    """Yields a data set's name, its rows, and lmms-eval's and VLMEvalKit's way of asking them."""
    choice, short, yes_no = map(
        vlmevalkit, ("ImageMCQDataset", "ImageVQADataset", "ImageYORNDataset")
    )
    pope = [row["text"] for file in sorted(data("pope/official").iterdir()) for row in read(file)]
    yield "pope", asked(pope), lmms_eval("pope/pope"), yes_no
    mme = [x for file in data("mme/questions").iterdir() for x in file.read_text().splitlines()]
    rows = asked((line.split("\t")[1] for line in mme), category="count")
    rows = [row | {"question_id": f"{n // 2}.png "} for n, row in enumerate(rows)]
    yield "mme", rows, lmms_eval("mme/mme"), yes_no
    figures = [x for x in read("hallusionbench/HallusionBench.json") if x["filename"]]
    rows = only(figures, "question", answer="yes")
    yield "hallusionbench", rows, lmms_eval("hallusion_bench/hallusion_bench_image"), yes_no

    blank = dict.fromkeys(("hint", "category", "L2-category", "source", "split"))
    rows = read("mmbench/llava-v1.5-13b_dev_20230712.xlsx") + read("mmbench/MMBench_samples_EN.tsv")
    mmbench = [blank | row for row in only(rows, "question", "hint", "answer", *"ABCD")]
    yield "mmbench", mmbench, lmms_eval("mmbench/mmbench_en_dev"), choice
    rows = only(read("mmstar/llava_next_yi_34b_MMStar.xlsx"), "question", "answer")
    yield "mmstar", rows, lmms_eval("mmstar/mmstar"), vlmevalkit("ImageMCQDataset", "MMStar")
    rows = only(read("realworldqa/RealWorldQA_local.tsv"), "question", "answer", *"ABCD")
    yield "realworldqa", rows, None, choice

    pro = []
    for row in read("mmmu/pro/gpt-4o_standard_direct.jsonl"):
        last = max(map(int, re.findall(r"<image (\d)>", str(row))))
        pictures = {f"image_{n}": f"{n}.png" for n in range(1, last + 1)}
        pro.append({k: row[k] for k in ("id", "question", "options", "answer")} | pictures)
    yield "mmmu_pro", pro, lmms_eval("mmmu_pro/mmmu_pro_standard"), vlmevalkit("MMMUProDataset")
    screenshots, kit = only(pro, "options", "answer"), vlmevalkit("MMMUProDataset", "MMMU_Pro_V")
    yield "mmmu_pro_vision", screenshots, lmms_eval("mmmu_pro/mmmu_pro_vision"), kit
    # MMMU-Pro took these questions from MMMU, whose own options are in LLaVA's answer files.
    own = {x["id"]: x for file in data("mmmu").glob("*/*/output.json") for x in read(file)}
    rows = [
        row
        | {"options": str([*options.values()]), "answer": "A", "question_type": "multiple-choice"}
        for row in pro
        if (options := own.get(row["id"], {}).get("index2ans"))
        and all(f"image_{n}" in row for n in re.findall(r"<image (\d+)>", str(options)))
    ]
    yield "mmmu", rows, lmms_eval("mmmu/mmmu_val"), vlmevalkit("MMMUDataset")

    rows = asked(row["query"] for row in read("chartqa/results.json"))
    yield "chartqa", rows, lmms_eval("chartqa/chartqa"), short
    textvqa = asked(row["question"] for row in read("textvqa/val_answers.json")["data"])
    yield "textvqa", textvqa, lmms_eval("textvqa/textvqa_val"), short
    rows = read("harness_logs/Qwen2.5-VL-7B-Instruct_MathVista_MINI.xlsx")
    yield "mathvista", only(rows, "question", "choices", "answer"), None, vlmevalkit("MathVista")
    rows, kit = only([{}], answer=["a cat", "one cat"]), vlmevalkit("ImageCaptionDataset")
    yield "coco_caption", rows, lmms_eval("coco_cap/coco2014_cap_val"), kit

    rows = read("harness_logs/Qwen2.5-VL-7B-Instruct_LogicVista.xlsx")
    yield "logicvista", only(rows, "question", "answer"), None, vlmevalkit("LogicVista")
    rows = asked(row["question"] for row in read("ocrbench/OCRBench.json"))
    yield "ocrbench", rows, lmms_eval("ocrbench/ocrbench"), vlmevalkit("OCRBench")
    rows = only(read("mathvision/test.jsonl"), "question", "options", "answer", decoded_image=FIRST)
    yield "mathvision", rows, lmms_eval("mathvision/mathvision_test"), None
    rows = read("harness_logs/Llama-3.2-11B-Vision-Instruct_ScienceQA_TEST.xlsx")
    rows = [
        {"hint": "", "choices": [row[x] for x in "ABCDE" if x in row]} | row
        for row in only(rows, "question", "hint", "answer", *"ABCDE")
    ]
    yield "scienceqa", rows, lmms_eval("scienceqa/scienceqa_img"), None
    yield "scienceqa", [{k: v for k, v in row.items() if v} for row in rows], None, choice

    # Without questions of their own, these four borrow MMBench's and TextVQA's.
    four = only((row for row in mmbench if "D" in row), "question", "answer", *"ABCD")
    rows = [row | {f"choice_{x.lower()}": row[x] for x in "ABCD"} for row in four]
    yield "seed", rows, lmms_eval("seedbench/seedbench"), choice
    rows = [row | {"options": [row[x] for x in "ABCD"]} for row in four]
    yield "ai2d", rows, lmms_eval("ai2d/ai2d"), choice
    rows = [
        {"prompt": row["question"] + "".join(f"\n({x}) {row[x]}" for x in "ABCD")}
        | {"choices": [row[x] for x in "ABCD"], "answer": "(A)", "image_1": FIRST}
        for row in four
    ]
    yield "blink", rows, lmms_eval("blink/blink_counting"), None
    yield "docvqa", textvqa, lmms_eval("docvqa/docvqa_val"), short


def plain(content):
    """A picture becomes its number. Empty texts, which give a model nothing, are left out."""
    return [x if isinstance(x, str) else x.getpixel((0, 0))[0] for x in content if x != ""]


def unspaced(content):
    return "".join("".join(x.split()) if isinstance(x, str) else f"[{x}]" for x in content)


def compare(folder, name, rows, *peers):
    rows = [row | {"index": n} for n, row in enumerate(rows)]
    table = folder / f"{name}.jsonl"
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    protocol = DATASETS[name].protocol or name
    built = tempfile.mkdtemp(dir=folder)
    api.build(built, format="jsonl", path=str(table), protocol=protocol, bad_rows="skip")
    for preset, peer in zip(("lmms-eval", "vlmevalkit"), peers, strict=True):
        if peer:
            pairs = [
                (plain(ours), plain(peer(dict(rows[sample.meta["row"]]))))
                for sample, ours in api.prompts(built, preset=preset)
            ]
            unequal = [pair for pair in pairs if pair[0] != pair[1]]
            near = sum(unspaced(ours) == unspaced(theirs) for ours, theirs in unequal)
            equal = f"{len(pairs) - len(unequal)} of {len(rows)} equal"
            print(f"{name}, {preset}: {equal}, and {near} but for white space", flush=True)
            for ours, theirs in unequal:
                print(f"{name}, {preset}\n  ours   {ours}\n  theirs {theirs}", file=sys.stderr)


with tempfile.TemporaryDirectory() as scratch:
    for file_name, picture in PICTURES.items():
        picture.save(Path(scratch, file_name))
    for comparison in comparisons():
        if comparison[0] in sys.argv[3:] or not sys.argv[3:]:
            compare(Path(scratch), *comparison)
