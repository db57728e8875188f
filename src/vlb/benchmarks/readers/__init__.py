"""Readers: each turns one family of files into a `Reading`."""

from collections.abc import Callable
from pathlib import Path

from vlb.benchmarks.readers.captions import read_captions
from vlb.benchmarks.readers.demon import read_demon
from vlb.benchmarks.readers.foil import read_foil
from vlb.benchmarks.readers.mme import read_mme
from vlb.benchmarks.readers.owleval import read_owleval
from vlb.benchmarks.readers.pope import read_pope
from vlb.benchmarks.readers.reading import Reading
from vlb.benchmarks.readers.tabular import read_tabular
from vlb.config.benchmarks import Imported

READERS: dict[str, Callable[[Path, Imported], Reading]] = {
    **dict.fromkeys(("tsv", "csv", "jsonl", "xlsx", "parquet"), read_tabular),
    "pope": read_pope,
    "foil": read_foil,
    "valse": read_foil,
    "mme": read_mme,
    "demon": read_demon,
    "owleval": read_owleval,
    "captions": read_captions,
}
