"""The floating-point type in which a study runs its models on a CPU.

bfloat16 is much faster where the processor has it, but it decides a few near ties
differently. So the type is chosen once, and written down beside the study's pinned weights and in
its cache.
"""

from pathlib import Path

from vlb.store.cache import Cache
from vlb.store.files import write_lines

_FILE = "cpu_dtype"
_BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}
_KINDS_BY_MODELS = ("replies", "detections", "embeddings")


def pinned_cpu_dtype(pins: Path, cache: Cache) -> str:
    """Returns the study's type, or else its cache's, and chooses one if neither has any."""
    own, shared = pins / _FILE, cache.root / _FILE
    if not shared.exists() and any((cache.root / kind).exists() for kind in _KINDS_BY_MODELS):
        # A cache that has results but names no type was filled in float32.
        write_lines(shared, ["float32"])
    known = next((file.read_text().strip() for file in (own, shared) if file.exists()), None)
    dtype = known or fastest_cpu_dtype()
    for file in (own, shared):
        if not file.exists():
            write_lines(file, [dtype])
    return dtype


def fastest_cpu_dtype() -> str:
    """Asks Linux about this processor, as importing torch would take seconds."""
    description = Path("/proc/cpuinfo")
    flags = description.read_text().split() if description.exists() else []
    return "float32" if _BFLOAT16_FLAGS.isdisjoint(flags) else "bfloat16"
