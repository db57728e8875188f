"""Whole commands, side by side: lmms-eval 0.7.3 and `vlb run`, each at its defaults.

python bench/against_lmms_eval.py LMMS_EVAL_PYTHON [--vllm PROGRAM]

Both start with empty caches. lmms-eval reads our parquet export, so the prompts are the same. They
ask a scripted server, then one copy of SmolVLM-256M through transformers and, with --vllm, that
copy behind a running vLLM server on the CPU. On a processor without bfloat16, both use float32.
"""

import argparse
import compileall
import csv
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from common import ROOT, SMOLVLM, coco_photographs, small_benchmarks, vlb, work, write_config
from huggingface_hub import snapshot_download
from slot_server import slot_server

from vlb.models.backends.vllm import VllmModel
from vlb.models.served.vllm_server import _Server
from vlb.store.cpu_dtype import fastest_cpu_dtype

DTYPE = fastest_cpu_dtype()
# Without the first two, its back end cannot run SmolVLM beside transformers 5.
EDITS = {
    "model_cls = AutoModel\n": "model_cls = AutoModelForImageTextToText\n",
    ', "audios": audios}': "}",
    '"torch_dtype": "bfloat16"': f'"torch_dtype": "{DTYPE}"',
}


def edited_lmms_eval(python):
    """A folder for its PYTHONPATH. The installed package stays as it is."""
    folder = work("lmms-eval-edited")
    back_end = "models/chat/huggingface.py"
    find = "from importlib.util import find_spec; print(find_spec('lmms_eval').origin)"
    installed = Path(subprocess.check_output([python, "-c", find], text=True).strip()).parent
    source = (installed / back_end).read_text()
    for old, new in EDITS.items():
        if source.count(old) != 1:
            sys.exit(f"{installed / back_end} is not that of an unedited lmms-eval 0.7.3")
        source = source.replace(old, new)
    shutil.copytree(installed, folder / "lmms_eval", dirs_exist_ok=True)
    (folder / "lmms_eval" / back_end).write_text(source)
    # Compiling is no part of either tool's time. The other tasks' code is never imported.
    compileall.compile_dir(folder, quiet=2, rx=re.compile(r"/tasks/[^_][^/]*/"))
    compileall.compile_dir(ROOT / "src", quiet=2)
    return folder


def unsplit_model():
    """lmms-eval takes no processor settings, so they go into a copy of the model."""
    folder = work("smolvlm-unsplit")
    published = snapshot_download(
        SMOLVLM["model"],
        allow_patterns=["*.json", "*.txt", "*.safetensors"],
        ignore_patterns="onnx/*",
    )
    for file in filter(Path.is_file, Path(published).iterdir()):
        shutil.copyfile(file, folder / file.name)
    path = folder / "preprocessor_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | SMOLVLM["processor"]))
    return folder


def timed(command, folder, log, **environment):
    """Its seconds on the clock, and those of the CPU."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    with log.open("w") as file:
        process = subprocess.run(
            command, cwd=folder, env=os.environ | environment, stdout=file, stderr=file
        )
    if process.returncode:
        sys.exit(f"a command failed; see {log}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.monotonic() - started, cpu_seconds


def run_lmms_eval(python, package, model, benchmark, folder):
    """Its times, and its replies in the order of the samples. `model` is as in our config."""
    vlb("export", "parquet", benchmark, "--out", folder / "export")
    back_end, arguments = "huggingface", f"pretrained={model['model']},device_map=cpu"
    if url := model.get("base_url"):
        key = os.environ.get("BENCH_KEY", "none")
        back_end, arguments = "openai", f"model={model['model']},base_url={url},api_key={key}"
    command = [python, "-m", "lmms_eval", "--model", back_end, "--device", "cpu"]
    command += ["--model_args", arguments, "--tasks", "vlb_export"]
    command += ["--include_path", "lmms_eval", "--log_samples", "--output_path", folder / "theirs"]
    log, datasets = folder / "lmms-eval.log", str(folder / "datasets")
    caches = {"HF_DATASETS_CACHE": datasets, "LMMS_EVAL_DATASETS_CACHE": datasets}
    times = timed(command, folder / "export", log, PYTHONPATH=str(package), **caches)
    samples = next(folder.glob("theirs/**/*samples*.jsonl"), None)
    if samples is None:
        sys.exit(f"lmms-eval wrote no replies; see {log}")
    rows = sorted(read_lines(samples), key=lambda row: row["doc_id"])
    replies = [row["filtered_resps"] for row in rows]
    return times, [(reply if isinstance(reply, str) else reply[0]).strip() for reply in replies]


def run_vlb(model, name, source, folder):
    """The times of a first run and of a second, and the replies."""
    write_config(folder, benchmarks={name: source}, models={"model": model}, cache="cold-cache")
    command = [sys.executable, "-m", "vlb", "run"]
    first, second = (timed(command, folder, folder / f"vlb-{run}.log") for run in (1, 2))
    predictions = read_lines(folder / f"results/predictions/model/{name}.jsonl")
    return first, second, [prediction["reply"] for prediction in predictions]


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def coco_questions(folder, count):
    """One question about each photograph. The scripted server's replies need no true answer."""
    table = folder / "coco.csv"
    (folder / "photographs").mkdir()
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "question", "answer"])
        for number, path in enumerate(coco_photographs(count)):
            shutil.copyfile(path, folder / "photographs" / path.name)
            writer.writerow([path.name, "Is there a person?", ("yes", "no")[number % 2]])
    vlb("import", "csv", table, "--images", folder / "photographs", "--out", folder / "coco")
    source = {"format": "csv", "path": str(table), "images": str(folder / "photographs")}
    return "coco", source, folder / "coco"


@contextmanager
def scripted():
    with slot_server(64) as server:
        yield {"backend": "openai", "model": "scripted", "base_url": server.url}


@contextmanager
def in_process(folder):
    yield {"backend": "transformers", "model": str(folder)}


@contextmanager
def behind_vllm(program, folder):
    """Each tool gets a new server, as vLLM would remember the other's pictures."""
    settings = VllmModel(backend="vllm", model=str(folder), gpus=0, command=program)
    server = _Server(settings, folder, 1, DTYPE, work("lmms-eval") / "vllm.log")
    try:
        server.wait_until_ready()
        os.environ["BENCH_KEY"] = server.endpoint.key
        address = {"base_url": server.endpoint.url, "api_key_env": "BENCH_KEY"}
        yield {"backend": "openai", "model": str(folder), **address}
    finally:
        server.stop()


def compare(title, python, package, start_model, name, source, benchmark):
    folder = work(f"lmms-eval/{title}-{name}")
    with start_model() as model:
        theirs, expected = run_lmms_eval(python, package, model, benchmark, folder)
    with start_model() as model:
        ours, again, replies = run_vlb(model, name, source, folder)
    same = sum(reply == wanted for reply, wanted in zip(replies, expected, strict=True))
    print(f"{name}, {title}: {len(replies)} questions, {same} replies the same")
    for label, slow, fast in zip(("clock", "CPU"), theirs, ours, strict=True):
        print(f"  {label}: lmms-eval {slow:.1f} s, vlb {fast:.1f} s, {slow / fast:.2f} times")
    print(f"  vlb again, with nothing to do: {again[0]:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with lmms-eval")
    parser.add_argument("--vllm", metavar="PROGRAM", help="a CPU build of vLLM")
    parser.add_argument("--coco", type=int, default=500, metavar="IMAGES")
    parser.add_argument("--pope", type=int, default=5, metavar="IMAGES")
    parser.add_argument("--realworldqa", type=int, default=16, metavar="IMAGES")
    options = parser.parse_args()
    tools, model = (options.python, edited_lmms_eval(options.python)), unsplit_model()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"HF_HUB_OFFLINE": "1", "WANDB_MODE": "disabled"}
    shutil.rmtree(work("lmms-eval"))
    print(f"Models run in {DTYPE}.")
    if options.coco:
        compare("scripted", *tools, scripted, *coco_questions(work("lmms-eval"), options.coco))
    for benchmark in small_benchmarks(work("lmms-eval"), options.pope, options.realworldqa):
        compare("transformers", *tools, lambda: in_process(model), *benchmark)
        if options.vllm:
            compare("vllm", *tools, lambda: behind_vllm(options.vllm, model), *benchmark)


if __name__ == "__main__":
    main()
