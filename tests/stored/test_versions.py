"""Outputs may change only together with a version. docs/architecture.md says which to raise."""

import io
import itertools
from dataclasses import replace
from types import SimpleNamespace
from typing import get_args
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from support import tiny_editors, tiny_vision
from support.every_stage import run_study
from support.outputs import Stored, are_alike, signature, stage_versions
from support.project import ROOT, Project, lines
from support.release import plays_every_part
from support.samples import config_of, sample
from support.server import ScriptedServer

from vlb import api, versions
from vlb.audit.overlap.corpus import Entry, Part
from vlb.audit.overlap.vectors import embedded, own_blocks
from vlb.benchmarks.annotations.labelling import label_photographs
from vlb.config.benchmarks import Labeller
from vlb.config.bootstrap import Detector as DetectorSettings
from vlb.config.bootstrap import Masks
from vlb.config.entailment import EntailmentGate
from vlb.config.models import Encoder
from vlb.config.prompt import Prompt
from vlb.errors import VlbError
from vlb.hashing import digest
from vlb.inference.answering import predict
from vlb.models.detector import Detector
from vlb.models.editors.composite import Composite
from vlb.models.editors.cutouts import Cutout
from vlb.models.editors.painter import make_editor
from vlb.models.editors.scaling import job_at
from vlb.models.embedder import Embedder
from vlb.models.entailment import Entailer
from vlb.models.requests import Reply
from vlb.models.segmenter import Segmenter
from vlb.records import BenchmarkInfo, ImagePart, Kind, TextPart
from vlb.registry import BENCHMARKS, OPERATORS
from vlb.scoring.items import Said, items_of
from vlb.scoring.table import Scorer
from vlb.store.masks import encode_mask

STAGES = stage_versions()
NOT_IN_THE_STUDY = {"fetch_dataset", "fetch_images", "partial_report", "read_saved"}
"""Two need a network, the third a model that fails, and the last an earlier run."""
DIFFUSION_EDITORS = ("diffusers", "powerpaint", "brushnet")


def check_stage(stage, name, outputs):
    """Compares outputs that were made in this process, from inputs that the test holds."""
    version, place = STAGES[stage]
    current = {key: {"version": version} | signature(value) for key, value in outputs.items()}
    Stored(name).check(current, lambda _: f"`version` in {place}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with ScriptedServer() as server, pytest.MonkeyPatch.context() as monkeypatch:
        project = Project(tmp_path_factory.mktemp("versions"), server)
        return project, run_study(project, monkeypatch)


def check_jobs(jobs, stored):
    """Blames only a job whose inputs are as they were, as Snakemake reruns the others anyway."""
    current = {job.name: {"version": STAGES[job.stage][0]} | job.signature for job in jobs}
    changed_jobs = (job for job in jobs if stored.has_changed(job.name, job.signature))
    changed = {path for job in changed_jobs for path in job.outputs}
    places = {job.name: f"`version` in {STAGES[job.stage][1]}" for job in jobs}
    stored.check(current, places.get, excused=[job.name for job in jobs if job.inputs & changed])


def test_a_stage_s_outputs_change_only_with_its_version(study):
    check_jobs(study[1], Stored("stages"))


def test_the_study_covers_every_stage_and_operator(study):
    project, jobs = study
    assert {job.stage for job in jobs} == STAGES.keys() - NOT_IN_THE_STUDY
    variants = (
        s["variant"] for p in project.results.glob("variants/*/*/*/samples.jsonl") for s in lines(p)
    )
    accepted = (variant["recipe"] for variant in variants if variant["status"] == "accepted")
    assert set("+".join(accepted).split("+")) == set(OPERATORS.built_in)


def test_a_job_opens_only_the_files_that_its_rule_names(study):
    def is_named(path, job):
        is_image = path.startswith("results/images/") and "/markers/" not in path
        # The study's type on the CPU is written once, and never changes.
        if path == "resources/models/cpu_dtype":
            return True
        # A file is written under another name, and then moved.
        named = (*job.inputs, *job.outputs)
        return (
            is_image or path.endswith(".part") or any(f"{path}/".startswith(f"{x}/") for x in named)
        )

    strays = {job.name: [x for x in job.opened if not is_named(x, job)] for job in study[1]}
    assert {name: paths for name, paths in strays.items() if paths} == {}


def picture(seed=0, shape=(96, 128)):
    """Smooth and without repeats, so that no two of its patches tie."""
    coarse = np.random.RandomState(seed).randint(0, 256, (6, 8, 3)).astype(np.uint8)
    return np.array(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC))


def edit_job(task):
    job = tiny_editors.job(task, box=(30, 20, 40, 36), shape=(96, 128))
    return replace(job, pixels=picture())


def detections(folder, workspace, sha):
    closed = DetectorSettings(model=tiny_vision.save_detector(folder / "closed"))
    by_name = DetectorSettings(model=tiny_vision.save_open_detector(folder / "open"))
    found = (
        Detector(closed, workspace).detect(sha),
        Detector(by_name, workspace, ["dog"]).detect(sha),
    )
    # Random weights give near ties, whose order is the processor's.
    return [sorted((region.label, region.box, region.score) for region in own) for own in found]


def masks(folder, workspace, sha):
    segmenter = Segmenter(Masks(model=tiny_vision.save_sam(folder), points_per_side=2), workspace)
    # No mask of random weights reaches these thresholds, which are part of the cache key anyway.
    with patch.multiple("vlb.models.segmenter", _MIN_QUALITY=-1, _MIN_STABILITY=-1):
        automatic = segmenter.automatic(sha)
    assert automatic
    return segmenter.from_boxes(sha, [(30, 20, 40, 36)]), automatic


def embeddings(folder, workspace, sha):
    embedder = Embedder(Encoder(model=tiny_vision.save_clip(folder)), workspace)
    return embedder.stored([sha]), embedder.images(sha, [picture(1)]), embedder.texts(["a dog"])


def entailments(folder, workspace, _):
    settings = EntailmentGate(name="entailment", model=tiny_vision.save_entailer(folder))
    pairs = [("Is there a dog?", "Is a dog there?"), ("yes", "no no no")]
    return Entailer(settings, workspace).probabilities("Is there a dog?", pairs)


def corpus_vectors(folder, workspace, _):
    """Of a turned and half transparent picture, as a corpus's are not normalised before."""
    image, file, exif = Image.fromarray(picture()), io.BytesIO(), Image.Exif()
    image.putalpha(128)
    exif[0x0112] = 6
    image.save(file, "PNG", exif=exif)
    part = Part("p", lambda: "p", lambda: iter([(Entry(name="a"), file.getvalue())]))
    embedder = Embedder(Encoder(model=tiny_vision.save_clip(folder)), workspace)
    return [block.vectors for block in own_blocks(embedded(part, embedder, workspace.cache).parent)]


def pasted(_, workspace, sha):
    disc = np.hypot(*np.mgrid[-48:48, -64:64]) < 44
    looks = {"size": 0.3, "base": 0.8, "backdrop": (120, 128, 128), "company": []}
    sha = workspace.images.put_pixels(picture(1))
    cutout = Cutout(id="c", label="dog", sha256=sha, mask=encode_mask(disc), **looks)
    return Composite([cutout], workspace.images).paint([edit_job("add")])


def filled(_, workspace, sha):
    large = job_at(edit_job("outpaint"), (2200, 1650))
    return Composite([], workspace.images).paint([edit_job("remove"), edit_job("outpaint"), large])


def painted_by(name):
    def paint(folder, workspace, _):
        settings = config_of(bootstrap={"editor": tiny_editors.save_editor(name, folder)})
        editor = make_editor(settings.bootstrap.editor, workspace, [])
        return editor.paint([edit_job(task) for task in ("add", "remove", "outpaint")])

    return paint


PRODUCE = {
    "detector": detections,
    "segmenter": masks,
    "embedder": embeddings,
    "entailment": entailments,
    "corpus_vectors": corpus_vectors,
    "composite_add": pasted,
    "composite_fill": filled,
    **{name: painted_by(name) for name in DIFFUSION_EDITORS},
}


def test_a_producer_s_results_change_only_with_its_version(tmp_path, workspace):
    sha, current = workspace.images.put_pixels(picture()), {}
    for name, version in versions.PRODUCERS.items():
        results = PRODUCE[name](tmp_path / name, workspace, sha)
        current[name] = {"version": version} | signature(results)
    stored = Stored("producers")
    # The embedder's version is part of the key of a corpus's vectors.
    excused = ["corpus_vectors"] if stored.has_changed("embedder", current["embedder"]) else []
    stored.check(current, lambda name: f"'{name}' in src/vlb/versions.py", excused)


def identities(workspace):
    """Returns a digest of what each producer files its results under, for the same weights."""
    workspace = replace(workspace, hub=SimpleNamespace(revision=lambda _: "commit"))
    embedder = Embedder(Encoder(model="a/b"), workspace)
    part = Part("p", lambda: "p", lambda: iter([]))
    found = {
        "detector": Detector(DetectorSettings(), workspace)._identity,
        "segmenter": Segmenter(Masks(), workspace)._shelf("ab")._folder.parts[-3],
        "embedder": embedder.identity,
        "entailment": Entailer(EntailmentGate(name="entailment"), workspace)._identity,
        "corpus_vectors": embedded(part, embedder, workspace.cache).parent.name,
        "composite_add": Composite([], None).identity(edit_job("add")),
        "composite_fill": Composite([], None).identity(edit_job("remove")),
    }
    for name in DIFFUSION_EDITORS:
        settings = config_of(bootstrap={"editor": {"backend": name, "model": "a/b"}}).bootstrap
        found[name] = make_editor(settings.editor, workspace, []).identity(edit_job("add"))
    return {name: digest(identity)[:12] for name, identity in found.items()}


KEYS_OF_E611756 = {
    "detector": "97b67a4641a7",
    "segmenter": "a46ade885924",
    "embedder": "cf88fdb61a91",
    "entailment": "432ba5a987da",
    "corpus_vectors": "245ffc498bb8",
    "composite_add": "76f5bf979531",
    "composite_fill": "ecea3ee68891",
    "diffusers": "56b7a7063898",
    "powerpaint": "90b6950d1631",
    "brushnet": "00c03572b572",
}
"""What `identities` returns with the code of that commit."""


def test_version_1_has_the_released_cache_keys_and_a_later_one_has_others(workspace, monkeypatch):
    monkeypatch.setattr(versions, "PRODUCERS", dict.fromkeys(KEYS_OF_E611756, 1))
    assert identities(workspace) == KEYS_OF_E611756
    for name in KEYS_OF_E611756:
        monkeypatch.setattr(versions, "PRODUCERS", dict.fromkeys(KEYS_OF_E611756, 1) | {name: 2})
        changed = {k for k, key in identities(workspace).items() if key != KEYS_OF_E611756[k]}
        assert changed == ({name, "corpus_vectors"} if name == "embedder" else {name})


def test_a_raised_version_also_sets_aside_the_large_pictures_of_earlier_releases(monkeypatch):
    large = tiny_editors.job("remove", shape=(1800, 2000))
    monkeypatch.setitem(versions.PRODUCERS, "composite_fill", 1)
    assert len(Composite([], None).legacy_identities(large)) == 2
    monkeypatch.setitem(versions.PRODUCERS, "composite_fill", 2)
    assert Composite([], None).legacy_identities(large) == []


def names_in(fields):
    """A drawn question lists the names in its picture, unless it asks for a number."""
    answer = fields.get("answer", "yes")
    return [] if answer.isdigit() else [answer, "owl"]


def samples_of_every_kind():
    sha, options = "0" * 64, ["a dog", "two cats", "12"]
    words = {"caption": "A dog runs.", "foil_caption": "A cat runs."}
    words |= {"target_word": "dog", "foil_word": "cat"}
    between = [TextPart(text="Is "), ImagePart(image="a", sha256=sha), TextPart(text=" tame?")]
    fields = [
        {},
        {"answer": "no", "text": "Is there a cat in the image?"},
        {"answer": "yes", "parts": between},
        {"answer": "A", "text": "Which is shown?", "options": options},
        {"answer": "C", "text": "How many?", "options": options, "hint": "Count."},
        {"answer": "cat", "text": "A cat runs.", "kind": "word", "candidates": ["cat", "runs"]},
        {"answer": "12", "text": "How many are there?"},
        {"answer": "a red door", "text": "What is on the left?"},
    ]
    groups = {"task": "T1", "question": "q", "figure": "f", "l2_category": "c", "category": "c"}
    groups["level"] = "1"
    return [
        sample(
            name=str(n),
            sha=sha,
            groups=groups | {"task": "T2" if n == 5 else "T1"},
            meta=words | {"names": names_in(own), "tolerance": 0, "form": "f"},
            **own,
        )
        for n, own in enumerate(fields)
    ]


class Recorder:
    """Stands in for a chat model, and keeps the keys of the requests."""

    settings = None

    def __init__(self):
        self.keys = []

    def ask(self, requests):
        self.keys += [request.key for request in requests]
        counts = (len(r.options or r.continuations or ()) or 1 for r in requests)
        return [Reply(text="Yes", scores=[-float(n) for n in range(count)]) for count in counts]


def test_every_protocol_s_requests_change_only_with_the_version_of_infer():
    prompts = [
        Prompt(preset=preset, chain_of_thought=reasons)
        for preset in ("vlb", "vlmevalkit", "lmms-eval")
        for reasons in (False, True)
    ]
    prompts += [Prompt(method="options"), Prompt(system="Be brief.", temperature=1)]
    outputs = {}
    for protocol in BENCHMARKS.built_in:
        own = [Prompt(method=x) for x in ("likelihood", "occlusion") if protocol == "foil"]
        chat, info, made = Recorder(), BenchmarkInfo(protocol=protocol), []
        for prompt, one in itertools.product(prompts + own, samples_of_every_kind()):
            try:
                made += predict([one], info, prompt, chat)
            except VlbError:
                made.append("refused")
        assert len(chat.keys) > len(prompts)
        # A signature leaves out long hashes.
        outputs[protocol] = made, [key[:12] for key in chat.keys]
    check_stage("infer", "requests", outputs)


REPLIES = [
    *("Yes", "no.", "No, there is none.", "I think there is a dog.", "Not sure", ""),
    *("A", "(B)", "The answer is C.", "two cats", "A dog, I guess. Answer: B", "cat"),
    *("12", "12.3", "twelve", "About 1,200%", "\\boxed{12}", "<think>3?</think> 12"),
    *("a red door", "The red doors.", "It is a door that is painted red"),
]


def test_every_protocol_s_scores_change_only_with_the_version_of_score():
    worked = [row["reply"] for row in lines(ROOT / "tests/cases/replies/answers.jsonl")]
    outputs = {}
    for protocol, parser in itertools.product(BENCHMARKS.built_in, ("careful", "official")):
        measured, replies = [], REPLIES + (worked if protocol == "generic" else [])
        for kind in ("yes_no", "word") if protocol == "foil" else get_args(Kind):
            pairs = itertools.product(
                replies, (s for s in samples_of_every_kind() if s.kind == kind)
            )
            said, samples = {}, []
            for number, (reply, one) in enumerate(pairs):
                names = {"id": str(number), "unit": str(number // 2), "cluster": str(number // 4)}
                subset = ("existence", "OCR")[number // 4 % 2]
                samples.append(one.model_copy(update=names | {"subset": subset}))
                said[str(number)] = Said(reply, grade="ABCD"[number % 4])
            items = list(items_of(samples))
            if parser == "official" and BENCHMARKS[protocol].why_not_official(items):
                continue
            scorer = Scorer("b", BENCHMARKS[protocol], parser, items)
            outcomes = [scorer.outcome(item, said[item.id]) for item in items]
            table = scorer.rows("m", "original", "all", [scorer.summary(outcomes)])
            measured += [(outcome.reading, float(outcome.credit or 0)) for outcome in outcomes]
            measured += [(r.subset, r.metric, r.value, r.ci_low, r.ci_high, r.n) for r in table]
        outputs[f"{protocol} {parser}"] = measured
    check_stage("score", "scores", outputs)


def test_builders_and_readers_change_only_with_the_version_of_construct(shapes, tmp_path):
    sources = {name: shapes.settings(build=name) for name in ("pope", "foil")}
    sources["vqa"] = shapes.settings(build="vqa", balanced=False)
    sources["drawn"] = {"build": "drawn", "questions": 60}
    for path in ROOT.glob("tests/cases/*/questions.*"):
        kind = "jsonl" if path.suffix == ".json" else path.suffix[1:]
        sources[path.parent.name] = {"format": kind, "path": path}
    outputs = {}
    for name, settings in sources.items():
        api.build(tmp_path / name, **settings)
        outputs[name] = lines(tmp_path / name / "samples.jsonl")
    check_stage("construct", "samples", outputs)


def test_a_detector_s_labels_change_only_with_the_version_of_label(shapes, workspace, tmp_path):
    masks = Masks(model=tiny_vision.save_sam(tmp_path / "sam"))
    model = tiny_vision.save_detector(tmp_path / "detector")
    coco = label_photographs(
        shapes.images, Labeller(model=model, sure=0.1, masks=masks), [], workspace
    )
    assert coco["annotations"]
    check_stage("label", "labels", {"detected": coco | {"info": None}})


def test_a_planner_model_s_prompts_and_plans_change_only_with_the_version_of_plan(bench):
    bench.server.script, outputs = plays_every_part, {}
    for name in ("V1", "V2", "L1", "L2", "L3", "L4"):
        _, attempts = bench.make(name, planner="m", attempts=1)
        prompts = sorted(call.text for call in bench.server.take())
        assert prompts
        outputs[name] = prompts, [attempt.steps for attempt in attempts]
    check_stage("plan", "planner", outputs)


def test_a_signature_allows_for_rounding_and_for_nothing_else():
    def of(word="dog", score=0.5, sha="a" * 64, image=None):
        shown = picture() if image is None else image
        return signature([{"label": word, "score": score, "sha256": sha}, f"p = {score}", shown])

    noisy, patched = picture() ^ (np.random.RandomState(0).rand(96, 128, 3) < 0.1), picture()
    patched[:16, :16] = 0
    assert all(are_alike(of(), x) for x in (of(score=0.5001), of(sha="b" * 64), of(image=noisy)))
    assert not any(are_alike(of(), x) for x in (of("cat"), of(score=0.51), of(image=patched)))


def test_the_guard_blames_the_first_stage_that_changed_and_records_only_a_raised_version(
    tmp_path, monkeypatch
):
    def check(samples, scores):
        def job(stage, inputs, text):
            facts = {"stage": stage, "name": stage, "inputs": inputs, "outputs": {stage}}
            return SimpleNamespace(**facts, signature=signature(text))

        jobs = [job("construct", set(), samples), job("score", {"construct"}, scores)]
        check_jobs(jobs, Stored("stages", tmp_path))

    monkeypatch.setenv("VLB_RECORD", "1")
    check("a", "b")
    with pytest.raises(AssertionError, match=r"^'score' has changed: .* rules/score.smk:\d+"):
        check("a", "other")
    with pytest.raises(AssertionError, match=r"^'construct' has changed: .*\n *Then record"):
        check("other", "other")
    monkeypatch.setitem(STAGES, "construct", ("raised", "its rule"))
    monkeypatch.delenv("VLB_RECORD")
    with pytest.raises(AssertionError, match=r"out of date .* VLB_RECORD=1 pytest"):
        check("other", "other")
    monkeypatch.setenv("VLB_RECORD", "1")
    check("other", "other")
    monkeypatch.delenv("VLB_RECORD")
    check("other", "other")
