"""What the planted leaks share: a study whose tuned model answers in this process."""

from functools import cached_property
from statistics import fmean

from common import SMOLVLM, run_study, work
from leak import tuning

from vlb.config.base import validate
from vlb.config.prompt import Prompt
from vlb.config.root import Config
from vlb.inference.answering import predict
from vlb.models.chat import Chat
from vlb.registry import BENCHMARKS
from vlb.scoring.items import Said, items_of
from vlb.scoring.table import Scorer
from vlb.store.benchmark import Benchmark
from vlb.store.workspace import Workspace

SIZE, LEVEL = 500, 0.05
# A quarter of the pixels, and of the time that a picture takes.
SMALL_PICTURES = {
    "do_image_splitting": False,
    "size": {"longest_edge": 256},
    "max_image_size": {"longest_edge": 256},
    "image_seq_len": 16,
}
MODEL = SMOLVLM | {"processor": SMALL_PICTURES, "dtype": "bfloat16"}


def score(outcomes):
    return fmean(outcome.correct for outcome in outcomes)


class Planted:
    """All its benchmarks have one protocol and one prompt. What is on disk is not made again."""

    def __init__(self, name, prompt, **config):
        self.name, self.folder, self.prompt = name, work(name), Prompt(**prompt)
        self.results, self.adapter = self.folder / "results", self.folder / "adapter"
        self.config = config | {"cache": str(self.folder / "cache"), "models": {"base": MODEL}}
        tuning.remember_vision_features(self.folder / "features")

    def made(self, target, *path):
        folder = self.results.joinpath(target, *path)
        if not (folder / "samples.jsonl").exists():
            run_study(self.name, target, "--cores", "1", **self.config)
        return Benchmark(folder)

    def samples(self, name):
        return list(self.made("benchmarks", name).samples())

    def variants(self, name, recipe):
        return list(self.made("variants", name, recipe, "seed0").samples())

    @cached_property
    def first_benchmark(self):
        return self.made("benchmarks", next(iter(self.config["benchmarks"])))

    def tune(self, samples, **how):
        if not self.adapter.exists():
            tuning.memorise(MODEL, self.first_benchmark, samples, self.prompt, self.adapter, **how)

    @cached_property
    def chat(self):
        tuned = MODEL | {"adapter": str(self.adapter)}
        config = validate(Config, self.config | {"models": {"tuned": tuned}})
        pins = self.folder / "resources/models"
        workspace = Workspace.at(self.results / "images", config.cache, pins)
        return Chat("tuned", config.models["tuned"], workspace)

    def outcomes(self, samples):
        """The tuned model's, through vlb's own back end, cache and scorer."""
        info = self.first_benchmark.info()
        scorer = Scorer("", BENCHMARKS[info.protocol], "careful", ())
        predictions = predict(samples, info, self.prompt, self.chat)
        return [
            scorer.outcome(item, Said(said.reply, said.status))
            for item, said in zip(items_of(samples), predictions, strict=True)
        ]
