"""Plants a leak in SmolVLM-256M, and measures what the leak test makes of it."""

import logging
from itertools import product

from common import SMOLVLM, run_study
from leak import measures, study, tuning

from vlb.config.loading import load_config
from vlb.inference.answering import predict
from vlb.models.chat import Chat
from vlb.store.benchmark import Benchmark
from vlb.store.workspace import Workspace


def answer_everything(results):
    """Fills the cache in this process, where the vision features are remembered."""
    config = load_config(study.FOLDER / "config.yaml")
    workspace = Workspace.at(results / "images", config.cache, study.FOLDER / "resources/models")
    chats = [Chat(name, settings, workspace) for name, settings in config.models.items()]
    for name, chat in product(config.benchmarks, chats):
        folders = [results / "benchmarks" / name, *(results / "variants" / name).glob("*/seed0")]
        samples = [sample for folder in folders for sample in Benchmark(folder).samples()]
        predict(samples, Benchmark(folders[0]).info(), config.benchmarks[name].prompt, chat)


logging.basicConfig(level=logging.WARNING)
logging.getLogger("vlb").setLevel(logging.INFO)
results = run_study("leak", "variants", **study.config(tuned=False))
tuning.remember_vision_features(study.FOLDER / "features")
if not study.ADAPTER.exists():
    tuning.memorise(SMOLVLM, Benchmark(results / "benchmarks/seen"), study.ADAPTER)
run_study("leak", "variants", **study.config(tuned=True))
answer_everything(results)
run_study("leak", **study.config(tuned=True))
measures.print_all(results)
