"""Readers from other packages."""

from pathlib import Path

from vlb import plugins
from vlb.benchmarks.readers.reading import Reading
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.records import Sample


def read_by_plugin(path: Path, settings: Imported) -> Reading:
    samples = list(plugins.load("readers", settings.format or "")(path))
    if not all(isinstance(own, Sample) for own in samples):
        raise VlbError(f"the plug-in '{settings.format}' must yield vlb.api.Sample objects")
    return Reading(settings.protocol or "generic", samples, path if path.is_dir() else path.parent)
