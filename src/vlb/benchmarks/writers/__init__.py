"""Writers: a benchmark or a variant in another tool's format."""

from collections.abc import Callable
from pathlib import Path

from vlb.benchmarks.writers.native import write_foil, write_pope
from vlb.benchmarks.writers.parquet import write_parquet
from vlb.benchmarks.writers.tsv import write_tsv
from vlb.store.benchmark import Benchmark

WRITERS: dict[str, Callable[[Benchmark, Path], None]] = {
    "tsv": write_tsv,
    "parquet": write_parquet,
    "pope": write_pope,
    "foil": write_foil,
}
