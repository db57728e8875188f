"""What the planted leaks share: parts of the photographs, and a study answered in this process."""

import json
import logging

from common import data, run_study, work
from leak import tuning

from vlb.config.loading import load_config
from vlb.inference.answering import predict
from vlb.models.chat import Chat
from vlb.store.benchmark import Benchmark
from vlb.store.workspace import Workspace


def write_part(path, annotations, images):
    """The annotations of some images alone. An unchanged file is left, or its jobs would rerun."""
    ids = {image["id"] for image in images}
    kept = [annotation for annotation in annotations["annotations"] if annotation["image_id"] in ids]
    if not path.exists():
        path.write_text(json.dumps(annotations | {"images": images, "annotations": kept}))
    return str(path)


def editor():
    """It pastes from the photographs that both leaks use."""
    cutouts = {"instances": str(data("coco") / "instances.json"), "images": str(data("coco/images"))}
    return {"backend": "composite", "cutouts": cutouts}


class Planted:
    """A study with a model that is tuned on its benchmark `seen`."""

    def __init__(self, name, model, **config):
        self.name, self.folder, self.model = name, work(name), model
        self.results, self.adapter = self.folder / "results", self.folder / "adapter"
        self.config = config | {"cache": str(self.folder / "cache")}
        logging.basicConfig(level=logging.WARNING)
        tuning.remember_vision_features(self.folder / "features")

    def run(self, *targets):
        tuned = {"tuned": self.model | {"adapter": str(self.adapter)}}
        models = {"untouched": self.model} | (tuned if self.adapter.exists() else {})
        run_study(self.name, *targets, "--cores", "1", models=models, **self.config)
        self.settings = load_config(self.folder / "config.yaml")

    def benchmark(self, name):
        return Benchmark(self.results / "benchmarks" / name)

    def variants(self, name, recipe):
        return list(Benchmark(self.results / "variants" / name / recipe / "seed0").samples())

    def tune(self):
        self.run("benchmarks")
        if not self.adapter.exists():
            prompt = self.settings.benchmarks["seen"].prompt
            tuning.memorise(self.model, self.benchmark("seen"), prompt, self.adapter)

    def chat(self, model):
        """It answers in this process, where the vision features are remembered."""
        workspace = Workspace.at(
            self.results / "images", self.settings.cache, self.folder / "resources/models"
        )
        return Chat(model, self.settings.models[model], workspace)

    def predict(self, chat, name, samples):
        prompt = self.settings.benchmarks[name].prompt
        return predict(samples, self.benchmark(name).info(), prompt, chat)
