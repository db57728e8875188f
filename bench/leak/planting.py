"""What the planted leaks share: parts of the photographs, and a study answered in this process."""

import json
import logging
from functools import cache, cached_property

from common import data, run_study, work
from leak import tuning
from leak.replies import SCORER, evidence_of

from vlb.config.base import validate
from vlb.config.prompt import Prompt
from vlb.config.root import Config
from vlb.inference.answering import predict, with_probabilities
from vlb.models.chat import Chat
from vlb.recipes import Recipe
from vlb.report.numbers import number
from vlb.scoring.items import Said, items_of
from vlb.store.benchmark import Benchmark
from vlb.store.workspace import Workspace


def write_part(path, annotations, images):
    """The annotations of some images alone. An unchanged file is left, or its jobs would rerun."""
    ids = {image["id"] for image in images}
    kept = [
        annotation for annotation in annotations["annotations"] if annotation["image_id"] in ids
    ]
    if not path.exists():
        path.write_text(json.dumps(annotations | {"images": images, "annotations": kept}))
    return str(path)


def light_bootstrap():
    """The composite editor paints, and guards alone select."""
    cutouts = {
        "instances": str(data("coco") / "instances.json"),
        "images": str(data("coco/images")),
    }
    return {"editor": {"backend": "composite", "cutouts": cutouts}, "verify": "none"}


class Planted:
    """A study with a model that is tuned on its benchmark `seen`."""

    def __init__(self, name, model, **config):
        self.name, self.folder, self.model = name, work(name), model
        self.results, self.adapter = self.folder / "results", self.folder / "adapter"
        self.config = config | {"cache": str(self.folder / "cache")}
        logging.basicConfig(level=logging.WARNING)
        tuning.remember_vision_features(self.folder / "features")

    def run(self, target):
        run_study(self.name, target, "--cores", "1", models={"base": self.model}, **self.config)

    @cached_property
    def settings(self):
        tuned = self.model | {"adapter": str(self.adapter)}
        models = {"untouched": self.model} | ({"tuned": tuned} if self.adapter.exists() else {})
        return validate(Config, self.config | {"models": models})

    def benchmark(self, name):
        return Benchmark(self.results / "benchmarks" / name)

    def variants(self, name, recipe):
        return list(Benchmark(self.results / "variants" / name / recipe / "seed0").samples())

    def tune(self):
        self.run("benchmarks")
        if not self.adapter.exists():
            prompt = Prompt(**self.config["benchmarks"]["seen"]["prompt"])
            tuning.memorise(self.model, self.benchmark("seen"), prompt, self.adapter)

    @cache  # noqa: B019 - a study lives as long as the process
    def _chat(self, model):
        pins = self.folder / "resources/models"
        workspace = Workspace.at(self.results / "images", self.settings.cache, pins)
        return Chat(model, self.settings.models[model], workspace)

    def outcomes(self, model, samples):
        """They are answered in this process, where the vision features are remembered."""
        info, prompt = self.benchmark("seen").info(), self.settings.benchmarks["seen"].prompt
        chat = self._chat(model)
        predictions = with_probabilities(
            predict(samples, info, prompt, chat), samples, info, prompt, chat
        )
        return [
            SCORER.outcome(item, Said(said.reply, said.status, probabilities=said.probabilities))
            for item, said in zip(items_of(samples), predictions, strict=True)
        ]

    def pairs(self, model, name, recipe):
        """Each sham, or original, with the counterfactual whose answer differs."""
        twin, edited = Recipe.parse(recipe).twin, self.variants(name, recipe)
        shams = self.variants(name, twin.name) if twin else self.benchmark(name).samples()
        by_id = {sample.id: sample for sample in shams}
        changed = [
            new
            for new in edited
            if (new.answers, new.answer_texts)
            != (by_id[new.id].answers, by_id[new.id].answer_texts)
        ]
        before = self.outcomes(model, [by_id[sample.id] for sample in changed])
        return list(zip(before, self.outcomes(model, changed), strict=True))

    def evidence(self, model, name, recipes):
        """The shams stand in for the originals, which would only add pictures to encode."""
        by_edit = {recipe: self.pairs(model, name, recipe) for recipe in recipes}
        shams = [sham for pairs in by_edit.values() for sham, _ in pairs]
        return evidence_of(name, shams, by_edit)


def describe(title, row):
    """A row of the test with a control."""
    if row.p is None:
        print(f"{title}: {row.verdict}, as {row.note}", flush=True)
        return
    print(
        f"{title}, {row.suspect_images} and {row.control_images} images: shams right "
        f"{number(row.suspect_sham)} against {number(row.control_sham)}, gap "
        f"{100 * row.statistic:+.1f} ({100 * row.ci_low:+.1f} to {100 * row.ci_high:+.1f}), missed "
        f"{number(row.suspect_missed)} against {number(row.control_missed)}, allowance "
        f"{number(row.allowance)}, p {row.p:.4f}",
        flush=True,
    )
