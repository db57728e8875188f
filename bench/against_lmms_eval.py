"""Unmodified lmms-eval and this workflow against one `transformers serve`, on POPE's first images.

python bench/against_lmms_eval.py LMMS_EVAL_PYTHON [IMAGES]

lmms-eval reads our parquet export, so this also shows that the export loads there.
"""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import requests
from common import SMOLVLM, data, first_pope_images, vlb, work, write_config
from huggingface_hub import snapshot_download


def unsplit_copy(folder):
    """The server takes no processor settings, so they go into a copy of the model."""
    wanted = ["*.json", "*.txt", "*.safetensors"]
    shutil.copytree(
        snapshot_download(SMOLVLM["model"], allow_patterns=wanted, ignore_patterns="onnx/*"), folder
    )
    path = folder / "preprocessor_config.json"
    settings = json.loads(path.read_text()) | {
        "do_image_splitting": False,
        "size": {"longest_edge": 512},
    }
    path.chmod(0o644)
    path.write_text(json.dumps(settings))
    return str(folder)


def wait_for(url):
    for _ in range(240):
        try:
            return requests.get(url, timeout=5)
        except requests.ConnectionError:
            time.sleep(0.5)
    sys.exit("the server did not start")


def main(python, images=10):
    shutil.rmtree(work("lmms-eval"))
    folder = work("lmms-eval")
    questions = first_pope_images(folder, int(images))
    vlb("import", "pope", questions, "--images", data("pope/images"), "--out", folder / "pope")
    vlb("export", "parquet", folder / "pope", "--out", folder / "export")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model, url, log = (
        unsplit_copy(folder / "smol"),
        f"http://127.0.0.1:{port}",
        folder / "server.log",
    )
    serve = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with log.open("w") as file:
        server = subprocess.Popen(
            [*serve, "--device", "cpu", "--dtype", "float32", "--log-level", "info"],
            stdout=file,
            stderr=file,
        )

    def served():
        return log.read_text().count("POST /v1/chat/completions")

    try:
        wait_for(f"{url}/health")
        arguments = (
            f"model_version={model},base_url={url}/v1,api_key=none,timeout=600,num_concurrent=1"
        )
        theirs = [
            python,
            "-m",
            "lmms_eval",
            "--model",
            "openai",
            "--model_args",
            arguments,
            "--tasks",
            "vlb_export",
        ]
        theirs += [
            "--include_path",
            "lmms_eval",
            "--log_samples",
            "--output_path",
            folder / "theirs",
        ]
        started = time.monotonic()
        subprocess.run(theirs, cwd=folder / "export", check=True)
        seconds, sent = time.monotonic() - started, served()
        print(f"lmms-eval: {sent} requests, {seconds:.0f} s")
        source = {"format": "pope", "path": str(questions), "images": str(data("pope/images"))}
        models = {
            "smol": {"backend": "openai", "model": model, "base_url": f"{url}/v1", "concurrency": 1}
        }
        write_config(folder, benchmarks={"pope": source}, models=models, cache="cold-cache")
        seconds, _ = vlb("run", "--", "--quiet", "all", folder=folder)
        print(f"vlb: {served() - sent} requests, {seconds:.0f} s")
    finally:
        server.terminate()
    for answers in (
        next((folder / "theirs").rglob("*samples*.jsonl")),
        folder / "results/predictions/smol/pope.jsonl",
    ):
        vlb("score", folder / "pope", answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
