"""SmolVLM-256M on POPE's first 10 images, cold: one `generate` per question against our back end.

python bench/speed.py [--profile]
"""

import cProfile
import json
import pstats
import shutil
import sys
import time

import torch
from common import SMOLVLM, data, first_pope_images, vlb, work, write_config
from PIL import Image

from vlb.config.models import TransformersModel
from vlb.config.prompt import Prompt
from vlb.inference.answering import predict
from vlb.models.chat import Chat
from vlb.store.benchmark import Benchmark
from vlb.store.workspace import Workspace

# lmms-eval's prompt for POPE, with its limit of 128 tokens.
PROMPT = {"preset": "lmms-eval"}


def baseline(backend, samples):
    model, processor = backend._model, backend._prompter._processor
    replies = []
    for sample in samples:
        text = f"{sample.text}\nAnswer the question using a single word or phrase."
        messages = [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}
        ]
        image = Image.open(data("pope/images") / sample.cluster).convert("RGB")
        prompt = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = processor(text=prompt, images=[image], return_tensors="pt")
        with torch.inference_mode():
            tokens = model.generate(**inputs, max_new_tokens=128, do_sample=False)
        new = tokens[0, inputs["input_ids"].shape[1] :]
        replies.append(processor.decode(new, skip_special_tokens=True).strip())
    return replies


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def main():
    shutil.rmtree(work("speed"))
    folder = work("speed")
    source = {
        "format": "pope",
        "path": str(first_pope_images(folder)),
        "images": str(data("pope/images")),
    }
    vlb("import", "pope", source["path"], "--images", source["images"], "--out", folder / "pope")
    benchmark = Benchmark(folder / "pope")
    samples, info = list(benchmark.samples()), benchmark.info()
    workspace = Workspace.at(folder / "pope/images", folder / "own-cache", folder / "pins")
    chat = Chat("smol", TransformersModel(**SMOLVLM), workspace)
    backend = chat.backend()
    baseline(backend, samples[:1])
    if "--profile" in sys.argv:
        with cProfile.Profile() as profile:
            predict(samples, info, Prompt(**PROMPT), chat)
        pstats.Stats(profile).sort_stats("cumulative").print_stats("vlb|get_image_features", 18)
        return

    ours = {
        method: timed(predict, samples, info, Prompt(method=method, **PROMPT), chat)
        for method in ("generate", "options")
    }
    expected, slow = timed(baseline, backend, samples)
    print(
        f"{len(samples)} questions, {len({(s.cluster, s.text) for s in samples})} distinct; "
        f"baseline {slow:.1f} s"
    )
    for method, (predictions, seconds) in ours.items():
        plain = str if method == "generate" else lambda reply: reply.lower().rstrip(".")
        same = sum(p.reply == plain(reply) for p, reply in zip(predictions, expected, strict=True))
        print(f"{method}: {seconds:.1f} s, {slow / seconds:.1f} times faster, {same} the same")
    (folder / "baseline.json").write_text(json.dumps(expected))
    write_config(folder, benchmarks={"pope": source | {"prompt": PROMPT}}, cache="cold-cache")
    print(
        "whole command: {:.1f} s, {:.0f} MB".format(
            *vlb("run", "--", "--quiet", "all", folder=folder)
        )
    )
    print("second run: {:.1f} s".format(*vlb("run", "--", "--quiet", "all", folder=folder)))


if __name__ == "__main__":
    main()
