"""Samples, clusters and chats, made with few words."""

import numpy as np

from vlb.benchmarks.core.sources import Sources
from vlb.config.base import validate
from vlb.config.root import Config
from vlb.models.chat import Chat
from vlb.models.requests import Request, user
from vlb.operators.core.cluster import clusters_of
from vlb.records import ImagePart, Sample, TextPart
from vlb.store.benchmark import Benchmark


def sample(text="Is there a dog in the image?", answer="yes", name="1", sha=None, **fields):
    kind = "choice" if "options" in fields else "yes_no" if answer in ("yes", "no") else "open"
    cluster = fields.get("cluster", name)
    usual = {
        "id": name,
        "kind": kind,
        "subset": "s",
        "cluster": cluster,
        "unit": name,
        "parts": [ImagePart(image=f"{cluster}.jpg", sha256=sha), TextPart(text=text)],
        "answers": [answer] if answer else [],
    }
    return Sample(**usual | fields)


def config_of(**keys):
    usual = {
        "benchmarks": {"b": {"build": "pope", "dataset": "demo"}},
        "models": {"m": {"backend": "openai", "model": "m"}},
    }
    return validate(Config, usual | keys)


def chat_of(settings, workspace, name="m"):
    return Chat(name, config_of(models={name: settings}).models[name], workspace)


def noise(workspace, seed=0, shape=(48, 64)):
    return workspace.images.put_pixels(
        np.random.default_rng(seed).integers(0, 255, (*shape, 3), dtype=np.uint8)
    )


def built(settings, workspace, bootstrap=None):
    """A benchmark's clusters, and its cut-outs."""
    config = config_of(benchmarks={"b": settings}, bootstrap=bootstrap or {})
    sources, folder = (
        Sources(config.benchmarks["b"], workspace),
        workspace.images.root.parent / "built",
    )
    sources.write(folder)
    benchmark = Benchmark(folder)
    return clusters_of(benchmark.samples(), benchmark.scenes()), sources.cutouts(config.bootstrap)


def questions(count, *lead):
    return [Request(user(*lead, f"Question {number}?"), 4) for number in range(count)]
