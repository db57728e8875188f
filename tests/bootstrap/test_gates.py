"""Gates, verification and the choice of cut-outs, with stand-ins for the vision models."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.bench import Bench
from support.samples import config_of, sample

from vlb.bootstrap import requirements
from vlb.bootstrap.edits import ImageEdit
from vlb.bootstrap.gates import make_gates
from vlb.bootstrap.pool import choose_pool
from vlb.bootstrap.verification import Witness, unverified_objects
from vlb.models.detector import Detector
from vlb.models.embedder import Embedder
from vlb.operators.core.cluster import Unit, clusters_of
from vlb.operators.core.images import EditStep
from vlb.records import Attempt, BenchmarkInfo, Region
from vlb.report.caveats import study_caveats
from vlb.report.results import Yield
from vlb.workflow.catalogue import all_checkpoints
from vlb.workflow.needs import Needs
from vlb.workflow.study import Study

BOX = (8, 8, 16, 16)


class Step(EditStep):
    question: str = "Is there a dog in the image?"


class Scales:
    """Puts one edit through the gates. The stand-ins read their outputs off a picture's green."""

    def __init__(self, workspace):
        self._workspace = workspace

    def _picture(self, percent):
        pixels = np.random.default_rng(0).integers(0, 255, (48, 64, 3), dtype=np.uint8)
        pixels[..., 1] = percent
        return self._workspace.images.put_pixels(pixels)

    def attempt(self, bootstrap, operator, before, after, answer="yes", name="dog"):
        source, result = self._picture(before), self._picture(after)
        (cluster,) = clusters_of([sample(answer=answer, sha=source)], [])
        step = Step(operator=operator, planner="rules", image=source, box=BOX, object=name)
        gates = make_gates(config_of(bootstrap=bootstrap).bootstrap, self._workspace)
        edit, unit = ImageEdit(source, result, [step]), Unit(cluster, "1")
        checks = [check for gate in gates for check in gate.check(edit, unit)]
        names = {"unit": "1", "cluster": "1", "recipe": operator}
        return Attempt(**names, seed=0, attempt=1, steps=[step], checks=checks)

    def rejection(self, *arguments, **keywords):
        attempt = self.attempt(*arguments, **keywords)
        assert attempt.checks
        return attempt.failure and attempt.failure.reason


@pytest.fixture
def scales(workspace, monkeypatch):
    def detect(_, sha):
        score = workspace.images.pixels(sha)[0, 0, 1] / 100
        return [Region(id=name, label=name, box=BOX, score=score) for name in ("dog", "couch")]

    def images(_, source, pictures):
        """Their cosine with the first text is the percentage, and with the second 0.25."""
        cosines = [picture[0, 0, 1] / 100 for picture in pictures]
        return np.array([(c, 0.25, np.sqrt(1 - c**2 - 0.25**2)) for c in cosines])

    monkeypatch.setattr(Detector, "detect", detect)
    monkeypatch.setattr(Witness, "labels", ["dog", "couch"])
    monkeypatch.setattr(Embedder, "images", images)
    monkeypatch.setattr(Embedder, "texts", lambda _, texts: np.eye(3)[: len(texts)])
    monkeypatch.setattr(Embedder, "family", "clip")
    return Scales(workspace)


@pytest.mark.parametrize(
    ("operator", "before", "after", "reason"),
    [
        ("V1", 10, 30, None),
        ("V1", 30, 20, "the edited region does not look like 'dog'"),
        ("V2", 30, 20, None),
        ("V2", 45, 30, None),
        ("V2", 32, 30, "the edited region still looks like 'dog'"),
    ],
)
def test_clipscore_wants_an_added_object_and_not_a_removed_one(
    scales, operator, before, after, reason
):
    assert scales.rejection({"gates": "clipscore"}, operator, before, after) == reason


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [(30, 28, None), (20, 30, None), (30, 20, "the outpainted image looks much worse")],
)
def test_the_aesthetic_gate_rejects_only_a_fall(scales, before, after, reason):
    assert scales.rejection({"gates": "aesthetic"}, "V3", before, after) == reason


@pytest.mark.parametrize(
    ("operator", "answer", "before", "after", "reason"),
    [
        ("V1", "yes", 90, 80, None),
        ("V1", "yes", 10, 90, None),
        ("V1", "yes", 90, 10, "the detector no longer finds the dog"),
        ("V3", "yes", 90, 10, None),
        ("V1", "no", 90, 10, None),
        ("V3", "no", 10, 90, "the detector now finds a dog"),
        ("erase", "yes", 90, 10, None),
        ("erase", "yes", 10, 0, "the detector never saw the dog"),
    ],
)
def test_the_detector_gate_rejects_a_change_against_the_answer(
    scales, operator, answer, before, after, reason
):
    bootstrap = {"gates": "detector", "verify": "none"}
    assert scales.rejection(bootstrap, operator, before, after, answer) == reason


@pytest.mark.parametrize(
    ("operator", "before", "after", "reason"),
    [
        ("add", 5, 99, None),
        ("add", 5, 80, "the detector does not find the dog"),
        ("add", 70, 99, "the detector finds the dog before it is added"),
        ("erase", 70, 5, None),
        ("erase", 99, 30, "the detector still finds the dog"),
        ("erase", 30, 0, "the detector never saw the dog"),
    ],
)
def test_counterfactuals_are_verified_by_default(scales, operator, before, after, reason):
    assert scales.rejection({}, operator, before, after) == reason


@pytest.mark.parametrize(
    ("bootstrap", "name", "said"),
    [
        ({}, "dog", None),
        ({}, "Sofa", None),
        ({}, "dog bowl", "The detector does not know dog bowl."),
        ({"verify": "none"}, "dog", "check them, install torch"),
    ],
)
def test_the_report_says_which_counterfactuals_are_unverified(scales, bootstrap, name, said):
    attempt = scales.attempt(bootstrap, "erase", 99, 0, name=name)
    assert not attempt.failure
    assert unverified_objects(attempt) == ([name] if said else [])
    erased = Yield()
    erased.count(1, [], [attempt])
    info = BenchmarkInfo(protocol="pope")
    results = SimpleNamespace(
        name="b", images=500, info=info, recipes=[], yields={"erase": erased}, served_by={}
    )
    caveats = " ".join(study_caveats(config_of(bootstrap=bootstrap), [results], []))
    assert ("1 unverified counterfactual," in caveats) == bool(said)
    assert (said or "") in caveats


def test_only_a_recogniser_admits_doubtful_cut_outs_and_it_drops_misnamed_ones(
    shapes, workspace, server, monkeypatch
):
    cutouts = Bench(shapes, workspace, server).cutouts
    dog, cat = (next(c for c in cutouts if c.label == label) for label in ("dog", "cat"))
    dog = dog.model_copy(update={"doubtful": True})
    shown = []

    def texts(_, prompts):
        return np.array([(1, 0) if text == "a photo of a dog" else (0, 1) for text in prompts])

    monkeypatch.setattr(Embedder, "texts", texts)
    monkeypatch.setattr(Embedder, "images", lambda _, __, p: shown.extend(p) or np.array([(1, 0)]))
    assert choose_pool([dog, cat], config_of().bootstrap, workspace) == [dog]
    assert [picture[0, 0].tolist() for picture in shown] == [[128] * 3] * 2
    unchecked = config_of(bootstrap={"verify": "none"}).bootstrap
    assert choose_pool([dog, cat], unchecked, workspace) == [cat]


@pytest.mark.parametrize(
    ("recipe", "models"), [("add", {"siglip", "detr"}), ("erase", {"detr"}), ("V3", set())]
)
def test_a_run_downloads_only_the_verifying_models_that_it_needs(monkeypatch, recipe, models):
    def downloaded(config):
        return {c.source.split("/")[1].split("-")[0] for c in all_checkpoints(Needs(config))}

    config = config_of(variants=[recipe])
    assert downloaded(config) == models
    monkeypatch.setattr(requirements, "can_run_models", lambda: False)
    without_torch = requirements.as_installed(config.bootstrap)
    assert downloaded(config.model_copy(update={"bootstrap": without_torch})) == set()


@pytest.mark.parametrize("stage", ["cutouts", "generate"])
@pytest.mark.parametrize(("verify", "environment"), [(True, "models"), ("none", "core")])
def test_under_conda_the_verifying_jobs_get_torch(stage, verify, environment):
    study = Study(config_of(variants=["add"], bootstrap={"verify": verify}), "python", bool)
    assert study.stage(stage).environment({"benchmark": "b"}).endswith(f"{environment}.yaml")
