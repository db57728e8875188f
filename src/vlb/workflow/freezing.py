"""From a results folder to a bundle, or to a public and a private one."""

import json
import re
import secrets
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from vlb.benchmarks.core.downloads import dataset_of
from vlb.config.frozen import HEADER, BundleHeader, Frozen, Seal
from vlb.config.root import Config
from vlb.errors import VlbError
from vlb.hashing import digest, sha256
from vlb.inference.styles import style_for
from vlb.language.grammar import listing
from vlb.leaks.held_out import FEWEST_PAIRS
from vlb.recipes import Recipe
from vlb.records import Attempt, BenchmarkInfo, Record, Sample, Scene
from vlb.report.caveats import making_caveats
from vlb.store.benchmark import INFO, SAMPLES, SCENES, Benchmark
from vlb.store.bundles import hashes_of, write_bundle
from vlb.store.files import read_records
from vlb.store.images import ImageStore
from vlb.workflow import layout
from vlb.workflow.sealing import draw_halves

Files = dict[str, Path | bytes]
"""By name in the bundle."""
_ATTEMPTS = Path(layout.ATTEMPTS).name
_HASH = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Sealed:
    public_hash: str
    private_hash: str
    public_samples: int
    private_samples: int
    warnings: list[str]


@dataclass(frozen=True)
class _Contents:
    config: Config
    name: str
    recipes: Sequence[Recipe]

    @property
    def benchmark(self) -> Benchmark:
        return Benchmark(Path(layout.BENCHMARK.format(benchmark=self.name)))

    def header(self) -> BundleHeader:
        settings = self.config.benchmarks[self.name]
        return BundleHeader(
            prompt=settings.prompt,
            parser=settings.parser,
            recipes=[recipe.name for recipe in self.recipes],
            seeds=self.config.seeds_of(self.name),
            files={},
        )

    def variant_folders(self, recipes: Sequence[Recipe]) -> Iterator[tuple[str, Path]]:
        """Each by its name in the bundle."""
        for recipe, seed in product(recipes, self.config.seeds_of(self.name)):
            folder = Path(layout.VARIANT.format(benchmark=self.name, recipe=recipe.name, seed=seed))
            if not (folder / SAMPLES).exists():
                raise VlbError(f"{folder} has not been made; run the target 'variants' first")
            yield f"variants/{recipe.name}/seed{seed}", folder

    def files(self, info: BenchmarkInfo, has_cluster: Callable[[str], bool] | None = None) -> Files:
        """Of the whole benchmark, or of some of its clusters."""
        files: Files = {}
        images: set[str] = set()

        def add(name: str, path: Path, kept: Iterator[Record]) -> None:
            lines = (f"{record.to_json()}\n".encode() for record in kept)
            files[name] = b"".join(lines) if has_cluster else path

        is_kept, benchmark = has_cluster or (lambda _: True), self.benchmark
        for name, folder in [("benchmark", benchmark.folder), *self.variant_folders(self.recipes)]:
            samples = [s for s in read_records(folder / SAMPLES, Sample) if is_kept(s.cluster)]
            if folder == benchmark.folder:
                ids = {sample.id for sample in samples}
            elif not ids.issuperset(sample.id for sample in samples):
                raise VlbError(f"{folder} is of other samples; run the target 'variants' first")
            images.update(sha for sample in samples for sha in sample.image_hashes)
            add(f"{name}/{SAMPLES}", folder / SAMPLES, iter(samples))
            if folder != benchmark.folder:
                attempts = read_records(folder / _ATTEMPTS, Attempt)
                kept = (attempt for attempt in attempts if is_kept(attempt.cluster))
                add(f"{name}/{_ATTEMPTS}", folder / _ATTEMPTS, kept)
        scenes = read_records(benchmark.folder / SCENES, Scene)
        shown = (scene for scene in scenes if scene.sha256 in images)
        add(f"benchmark/{SCENES}", benchmark.folder / SCENES, shown)
        files = _with_images(files, images, benchmark.images())
        return files | {f"benchmark/{INFO}": self._frozen(info).to_json().encode()}

    def _frozen(self, info: BenchmarkInfo) -> BenchmarkInfo:
        """The templates go in as they are today, so that no later default can reach them."""
        prompt = self.config.benchmarks[self.name].prompt
        direct = prompt.model_copy(update={"chain_of_thought": False})
        kinds = sorted({sample.kind for sample in self.benchmark.samples()})
        styles = {kind: asdict(style_for(info, kind, direct)) for kind in kinds}
        notes = [*info.notes, *making_caveats(self.config, [self.name])]
        return info.model_copy(update={"styles": styles, "notes": notes})

    def shows(self, recipe: Recipe, hashes: set[str], clusters: set[str]) -> bool:
        """Whether a variant of the clusters holds a cut-out, or one of the images."""
        for _, folder in self.variant_folders([recipe]):
            for attempt in read_records(folder / _ATTEMPTS, Attempt):
                if attempt.cluster in clusters and (
                    any(getattr(step, "cutout", None) for step in attempt.steps)
                    or not hashes.isdisjoint(_HASH.findall(attempt.to_json()))
                ):
                    return True
        return False


def _with_images(records: Files, hashes: set[str], store: ImageStore) -> Files:
    """An image that loses its location gets another hash, in the records too."""
    files, renamed = dict(records), {}
    for sha in hashes:
        shared = store.read_for_sharing(sha)
        if (shared_sha := sha256(shared)) != sha:
            renamed[sha] = shared_sha
        # A path where it will do, since all the images may not fit in memory.
        files[f"images/{shared_sha}{store.suffix(sha)}"] = store.find(shared_sha) or shared
    for name, file in records.items() if renamed else ():
        text = (file if isinstance(file, bytes) else file.read_bytes()).decode()
        files[name] = _HASH.sub(lambda match: renamed.get(match[0], match[0]), text).encode()
    return files


def _refuse_to_replace_a_seal(path: Path) -> None:
    """The header is not validated, so that a later release's private half is spared too."""
    with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
        if isinstance(header, dict) and header.get("seal"):
            raise VlbError(f"{path} is a private half, and the only record of its draw")


def freeze(config: Config, name: str, out: Path) -> str:
    _refuse_to_replace_a_seal(out)
    contents = _Contents(config, name, config.recipes(name))
    return write_bundle(out, contents.header(), contents.files(contents.benchmark.info()))


def seal(config: Config, name: str, *, public: Path, private: Path) -> Sealed:
    if public.resolve() == private.resolve():
        raise VlbError("--out and --seal name the same file")
    _refuse_to_replace_a_seal(public)
    if private.exists():
        raise VlbError(
            f"{private} exists, and is the only record of its draw. A second draw would also "
            "publish part of its half; if nothing was published yet, delete it first"
        )
    contents = _Contents(config, name, config.recipes(name))
    samples, key = list(contents.benchmark.samples()), secrets.token_bytes(32)
    draw = draw_halves(samples, key)
    if not draw.pairs:
        raise VlbError(f"'{name}' cannot be halved, as all its samples are linked by their images")
    shown = draw.public_clusters
    hidden = [sample for sample in samples if sample.cluster not in shown]
    hidden_images = {sha for sample in hidden for sha in sample.image_hashes}
    revealing = [r for r in contents.recipes if contents.shows(r, hidden_images, shown)]
    left_out = [r for r in contents.recipes if r in revealing or r.twin in revealing]
    contents = replace(contents, recipes=[r for r in contents.recipes if r not in left_out])

    # Counts and notes tell of the whole benchmark, and can name private files.
    info = contents.benchmark.info().model_copy(update={"counts": {}, "notes": []})
    public_files = contents.files(info, shown.__contains__)
    private_files = contents.files(info, lambda cluster: cluster not in shown)
    record = Seal(key=key.hex(), public=digest(hashes_of(public_files)), pairs=draw.pairs)
    # The private half goes first, as a public one is worthless without it.
    private_header = contents.header().model_copy(update={"seal": record})
    private_hash = write_bundle(private, private_header, private_files)
    private.chmod(0o600)
    try:
        public_hash = write_bundle(public, contents.header(), public_files)
    except OSError:
        private.unlink()
        raise
    return Sealed(
        public_hash=public_hash,
        private_hash=private_hash,
        public_samples=len(samples) - len(hidden),
        private_samples=len(hidden),
        warnings=list(_warnings(config, name, left_out, pairs=len(draw.pairs))),
    )


def _warnings(config: Config, name: str, left_out: Sequence[Recipe], pairs: int) -> Iterator[str]:
    if left_out:
        yield (
            f"Both halves leave out {listing([recipe.name for recipe in left_out])}, whose "
            "pictures could show parts of the private half."
        )
    source = config.benchmarks[name]
    if isinstance(source, Frozen) or dataset_of(source):
        yield (
            f"Whoever has the source of '{name}' can rebuild the private half, and a model that "
            "saw the source has seen both. Seal questions that you have not published."
        )
    if pairs < FEWEST_PAIRS:
        yield f"A verdict needs {FEWEST_PAIRS} images in each half, and these have {pairs}."
