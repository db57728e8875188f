"""Readers from other packages."""

from pathlib import Path

from vlb import plugins
from vlb.benchmarks.readers.reading import Reading, sample_at
from vlb.config.benchmarks import Imported
from vlb.records import Sample


def read_by_plugin(path: Path, settings: Imported) -> Reading:
    given = plugins.load("readers", settings.format or "")(path)
    samples = [
        own
        if isinstance(own, Sample)
        else sample_at(f"{path}, sample {number}", **{"id": str(number)} | own)
        for number, own in enumerate(given, 1)
    ]
    return Reading(settings.protocol or "generic", samples, path if path.is_dir() else path.parent)
