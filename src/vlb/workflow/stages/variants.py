"""Stages that make, judge and select variants."""

from collections import Counter
from itertools import product

from vlb.bootstrap import rounds
from vlb.bootstrap.cluster import Cluster, clusters_of
from vlb.bootstrap.fidelity import local_fid
from vlb.bootstrap.gates import make_gates
from vlb.bootstrap.generation import Generator
from vlb.bootstrap.judge import Judge
from vlb.bootstrap.planners.model import ModelPlanner
from vlb.bootstrap.planners.rules import RulesPlanner
from vlb.bootstrap.planning import ClusterPlan, Planner, plan_clusters
from vlb.bootstrap.selection import select as select_variants
from vlb.bootstrap.survey import Surveyor
from vlb.bootstrap.templates import Templates
from vlb.config.bootstrap import RULES
from vlb.models.editors.cutouts import Cutout
from vlb.models.editors.painter import Painter, make_editor
from vlb.models.embedder import Embedder
from vlb.progress import log
from vlb.records import Attempt, Sample, Scene, by_unit, group_by
from vlb.store.files import write_records
from vlb.store.spreadsheets import write_csv
from vlb.workflow import layout
from vlb.workflow.job import Job, given, operators_of


def _clusters(job: Job, scenes: str) -> list[Cluster]:
    return clusters_of(job.own_samples(), job.read(scenes, Scene))


def _cutouts(job: Job) -> list[Cutout]:
    return list(job.read(layout.CUTOUTS, Cutout)) if "V1" in operators_of(job.recipes) else []


def survey(job: Job) -> None:
    surveyor = Surveyor(given(job.spec.bootstrap), operators_of(job.recipes), job.workspace)
    write_records(job.path(layout.SURVEY), surveyor.survey(_clusters(job, layout.SCENES)))


def plan(job: Job) -> None:
    settings = given(job.spec.bootstrap)
    planner: Planner = (
        RulesPlanner(settings, _cutouts(job), job.workspace.images)
        if settings.planner == RULES
        else ModelPlanner(job.chat(settings.planner), settings, _cutouts(job), job.workspace)
    )
    clusters, operators = _clusters(job, layout.SURVEY), operators_of(job.recipes)
    plans = plan_clusters(clusters, planner, operators, job.spec.seeds, settings.attempts)
    by_seed = group_by(plans, lambda made: made.seed)
    for seed in job.spec.seeds:
        write_records(job.path(layout.PLANS, seed=seed), by_seed.get(seed, []))


def generate(job: Job) -> None:
    settings, workspace = given(job.spec.bootstrap), job.workspace
    editors = [(None, settings.editor), *settings.editors.items()]
    painters = {
        name: Painter(name or own.backend, make_editor(own, workspace, _cutouts(job)), workspace)
        for name, own in editors
    }
    clusters = {cluster.name: cluster for cluster in _clusters(job, layout.SURVEY)}
    is_first = job.wildcards["round"] == "1"
    attempts = list(
        rounds.generate_round(
            [(clusters[made.cluster], made) for made in job.read(layout.PLANS, ClusterPlan)],
            job.recipes,
            [1] if is_first else range(2, settings.attempts + 1),
            None if is_first else rounds.still_open(job.read(layout.JUDGED, Attempt, round=1)),
            Generator(painters, workspace.images),
            make_gates(settings, workspace),
            judged_later=settings.judge is not None,
        )
    )
    images = {
        sha for attempt in attempts for sample in attempt.samples for sha in sample.image_hashes
    }
    for sha in images:
        workspace.images.adopt(sha, workspace.cache.images)
    write_records(job.path(layout.GENERATED), attempts)
    job.mark(layout.EDITED_IMAGES, images)


def judge(job: Job) -> None:
    settings = given(job.spec.bootstrap)
    judge = None
    if settings.judge:
        judge = Judge(settings.judge, job.chat(settings.judge.model), Templates(settings.prompts))
    attempts = (
        a for seed in job.spec.seeds for a in job.read(layout.GENERATED, Attempt, seed=seed)
    )
    write_records(
        job.path(layout.JUDGED), rounds.judge_round(attempts, by_unit(job.own_samples()), judge)
    )


def select(job: Job) -> None:
    originals, info = list(job.read(layout.SAMPLES, Sample)), job.info()
    files = product(job.spec.shards, (1, 2))
    attempts = (
        a for shard, n in files for a in job.read(layout.JUDGED, Attempt, shard=shard, round=n)
    )
    tried = group_by(attempts, lambda attempt: (attempt.recipe, attempt.seed))
    for recipe in job.spec.recipes:
        statuses: Counter[str] = Counter()
        for seed in job.spec.seeds:
            samples, kept = select_variants(originals, tried.pop((recipe, seed)))
            where = {"recipe": recipe, "seed": seed}
            write_records(job.path(layout.VARIANT_SAMPLES, **where), samples)
            write_records(job.path(layout.ATTEMPTS, **where), kept)
            job.write_variant_info(info, recipe, seed)
            statuses.update(sample.variant.status for sample in samples if sample.variant)
        log.info(
            "%s: %s", recipe, ", ".join(f"{n} {status}" for status, n in sorted(statuses.items()))
        )


def fidelity(job: Job) -> None:
    encoder = given(given(job.spec.bootstrap).fid_encoder)
    embedder = Embedder(encoder, job.workspace)
    originals = list(job.read(layout.SAMPLES, Sample))
    rows = []
    for recipe in (recipe.name for recipe in job.recipes if recipe.visual):
        files = (
            job.read(layout.VARIANT_SAMPLES, Sample, recipe=recipe, seed=k) for k in job.spec.seeds
        )
        found = local_fid(
            originals, (s for file in files for s in file), embedder, job.workspace.images
        )
        rows += [
            (recipe, operator, encoder.model, count, round(fid, 2))
            for operator, count, fid in found
        ]
    write_csv(
        job.path(layout.FIDELITY), ("recipe", "operator", "features", "regions", "local_fid"), rows
    )
