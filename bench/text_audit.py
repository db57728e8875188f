"""What the text alone gives away on POPE and FOIL, for each text recipe of the rules planner.

python bench/text_audit.py make NAME [SEEDS]    NAME is pope-fresh, pope-mixed or foil-mixed
python bench/text_audit.py audit NAME

No pixel is needed, so scenes come straight from the annotations. To audit another release's
variants, run `make` with that release on PYTHONPATH and another VLB_BENCH_DIR. The published
context that names an image's other objects is L3 of commit 6bd865e.
"""

import sys
import time

from common import data, work

from vlb.benchmarks.annotations.coco import read_coco
from vlb.benchmarks.annotations.scenes import box_region
from vlb.benchmarks.foil.build import build_foil
from vlb.benchmarks.foil.settings import FoilBuild
from vlb.benchmarks.pope.build import PopeBuild, build_pope
from vlb.bootstrap import rounds
from vlb.bootstrap.generation import Generator
from vlb.bootstrap.planning import plan_clusters
from vlb.bootstrap.selection import select
from vlb.config.bootstrap import Bootstrap
from vlb.hashing import digest
from vlb.models.editors.painter import Painter
from vlb.operators.core.cluster import clusters_of
from vlb.operators.core.tasks import Context
from vlb.recipes import Recipe
from vlb.records import ImagePart, Sample, Scene
from vlb.store.files import read_records, write_records
from vlb.store.workspace import Workspace

RECIPES = ("L1", "L2", "L3", "L4")


def built(name, seed):
    """Samples and scenes, with a stand-in for each image's hash."""
    builder, source = name.split("-")
    files = {"instances": data("coco_annotations/instances_mixed.json")}
    if source == "fresh":
        files = {"instances": data("coco_fresh/instances.json")}
    if builder == "foil":
        files["captions"] = data("coco_annotations/captions_mixed.json")
        coco = read_coco(**files)
        settings = FoilBuild(build="foil", splits=["test", "balanced"], seed=seed, **files)
        draft = build_foil(coco, settings, miner=None, filters=[])
    else:
        coco = read_coco(**files)
        splits = ["balanced", "adversarial"]
        draft = build_pope(coco, PopeBuild(build="pope", splits=splits, seed=seed, **files))
    samples = []
    for sample in draft.samples:
        picture = ImagePart(image=sample.images[0].image, sha256=digest(sample.images[0].image))
        samples.append(sample.model_copy(update={"parts": [picture, *sample.parts[1:]]}))
    scenes = [
        Scene(
            sha256=digest(image.name),
            width=image.width,
            height=image.height,
            annotated=True,
            regions=[box_region(annotation, image) for annotation in image.annotations],
        )
        for image in coco.images
    ]
    return samples, scenes


def variants_of(samples, scenes, name, seed, attempts=3):
    recipe, clusters = Recipe.parse(name), clusters_of(samples, scenes)
    with Workspace.scratch() as workspace:
        kit = Context(Bootstrap(attempts=attempts), workspace, read_benchmark=lambda: samples)
        plans = plan_clusters(clusters, recipe.operators, [seed], kit)
        generator = Generator({None: Painter("none", None, workspace)}, kit)
        planned, numbers = list(zip(clusters, plans, strict=True)), range(1, attempts + 1)
        tried = rounds.generate_round(planned, [recipe], numbers, None, generator, [], None)
        return select(samples, tried)[0]


def make(name, seeds=5):
    for seed in range(int(seeds)):
        folder = work(f"text-audit/{name}/seed{seed}")
        samples, scenes = built(name, seed)
        write_records(folder / "original.jsonl", samples)
        for recipe in RECIPES:
            write_records(folder / f"{recipe}.jsonl", variants_of(samples, scenes, recipe, seed))


def audit(name):
    from vlb.audit.text.rows import audit_text
    from vlb.operators.relevant_context import VIEWING_NOTES

    for seed, folder in enumerate(sorted(work(f"text-audit/{name}").iterdir())):
        samples = {path.stem: list(read_records(path, Sample)) for path in sorted(folder.iterdir())}
        started = time.process_time()
        for row in audit_text(samples.pop("original"), samples, seed):
            print(
                f"{folder.name} {row.variant:8} {row.kind:6} {row.subset:18} n={row.n:<5}"
                f" {row.accuracy:6.1%} chance {row.chance:5.1%} unselected {row.unselected:5.1%}"
                f" {row.cue:7} {row.verdict}"
            )
        print(f"{time.process_time() - started:.1f} s of CPU time")
        described = (step.text for s in samples["L3"] for step in s.variant.steps)
        naming = sum(not text.endswith(tuple(VIEWING_NOTES.values())) for text in described)
        print(f"L3 names something in the scene in {naming / len(samples['L3']):.0%}")


if __name__ == "__main__":
    {"make": make, "audit": audit}[sys.argv[1]](*sys.argv[2:])
