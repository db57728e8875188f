"""The folder of images beside a benchmark's own files."""

from collections.abc import Iterable
from pathlib import Path

from vlb.grouping import group_by
from vlb.records import Sample
from vlb.store.benchmark import Benchmark
from vlb.store.files import write_bytes


def copy_images(benchmark: Benchmark, samples: Iterable[Sample], folder: Path) -> dict[str, str]:
    """Copies each sample's image, named by content so no edit passes for its original."""
    if benchmark.info().images is None:
        return {sample.id: sample.images[0].image for sample in samples}
    store = benchmark.images()
    names: dict[str, str] = {}
    for sha, own in group_by(samples, lambda sample: sample.image_hashes[0]).items():
        name = f"{sha[:20]}{store.suffix(sha)}"
        write_bytes(folder / "images" / name, store.read_for_sharing(sha))
        names |= {sample.id: name for sample in own}
    return names
