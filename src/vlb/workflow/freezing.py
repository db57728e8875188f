"""From a results folder to a bundle, and back."""

import json
from dataclasses import asdict
from itertools import product
from pathlib import Path

from vlb.config.frozen import BundleHeader, Frozen
from vlb.config.root import Config
from vlb.errors import VlbError
from vlb.inference.styles import style_for
from vlb.records import BenchmarkInfo, Sample
from vlb.report.caveats import making_caveats
from vlb.store.benchmark import INFO, SAMPLES, SCENES, Benchmark
from vlb.store.bundles import Bundle, write_bundle
from vlb.store.files import read_records, write_bytes, write_records
from vlb.workflow import layout
from vlb.workflow.job import Job

_ATTEMPTS = Path(layout.ATTEMPTS).name


def freeze(config: Config, name: str, out: Path) -> str:
    settings, seeds = config.benchmarks[name], config.seeds_of(name)
    recipes = [recipe.name for recipe in config.recipes(name)]
    benchmark = Benchmark(Path(layout.BENCHMARK.format(benchmark=name)))
    files: dict[str, Path | bytes] = {
        f"benchmark/{f}": benchmark.folder / f for f in (SAMPLES, SCENES)
    }
    folders = [benchmark.folder]
    for recipe, seed in product(recipes, seeds):
        folders.append(Path(layout.VARIANT.format(benchmark=name, recipe=recipe, seed=seed)))
        if not (folders[-1] / SAMPLES).exists():
            raise VlbError(f"{folders[-1]} has not been made; run the target 'variants' first")
        files |= {
            f"variants/{recipe}/seed{seed}/{f}": folders[-1] / f for f in (SAMPLES, _ATTEMPTS)
        }
    info, store, kinds = benchmark.info(), benchmark.images(), {s.kind for s in benchmark.samples()}
    for sha in {
        h for f in folders for s in read_records(f / SAMPLES, Sample) for h in s.image_hashes
    }:
        store.read(sha)
        files[f"images/{sha}{store.suffix(sha)}"] = store.find(sha) or b""
    # The templates go in as they are today, so that a later change of defaults cannot reach them.
    styles = {kind: asdict(style_for(info, kind, settings.prompt)) for kind in sorted(kinds)}
    notes = [*info.notes, *making_caveats(config, [name])]
    files[f"benchmark/{INFO}"] = (
        info.model_copy(update={"styles": styles, "notes": notes}).to_json().encode()
    )
    header = BundleHeader(
        prompt=settings.prompt, parser=settings.parser, recipes=recipes, seeds=seeds, files={}
    )
    return write_bundle(out, header, files)


def thaw(job: Job, source: Frozen) -> None:
    bundle = Bundle(source.frozen, source.header)
    hashes = [job.workspace.images.put(bundle.read(name)) for name in bundle.names_under("images")]
    for name in (SAMPLES, SCENES):
        write_bytes(job.path(layout.BENCHMARK) / name, bundle.read(f"benchmark/{name}"))
    info = BenchmarkInfo(**json.loads(bundle.read(f"benchmark/{INFO}")))
    write_records(job.path(layout.INFO), [info])
    for recipe, seed in product(source.header.recipes, source.header.seeds):
        for name in (SAMPLES, _ATTEMPTS):
            data = bundle.read(f"variants/{recipe}/seed{seed}/{name}")
            write_bytes(job.path(layout.VARIANT, recipe=recipe, seed=seed) / name, data)
        job.write_variant_info(info, recipe, seed)
    job.mark(layout.SOURCE_IMAGES, hashes)
