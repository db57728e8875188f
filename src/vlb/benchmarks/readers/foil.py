"""FOIL-COCO's files, and VALSE's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vlb.benchmarks.coco import Fields, Id
from vlb.benchmarks.foil.tasks import FoilPair, foil_samples
from vlb.benchmarks.readers.reading import Reading
from vlb.config.benchmarks import Imported
from vlb.errors import VlbError
from vlb.records import ImagePart
from vlb.store.files import read_json
from vlb.store.tables import as_text

_ORIGINAL = "ORIG"


def read_foil(path: Path, settings: Imported) -> Reading:
    data = read_json(path)
    if not isinstance(data, dict):
        raise VlbError(f"{path}: neither a FOIL-COCO nor a VALSE file")
    pairs = list(_foil_coco(data, path) if "annotations" in data else _valse(data, path))
    vocabulary = sorted(
        {w for pair in pairs if pair.changed_word for w in (pair.target_word, pair.foil_word)}
    )
    samples = [s for pair in pairs for s in foil_samples(pair, settings.tasks, vocabulary)]
    counts = {}
    if (several := sum(not pair.changed_word for pair in pairs)) and settings.tasks != ["T1"]:
        counts["pairs in T1 only, as more than one word differs"] = several
    return Reading("foil", samples, path.parent / "images", vocabulary=vocabulary, counts=counts)


def _foil_coco(data: Any, path: Path) -> Iterator[FoilPair]:
    fields = Fields(data, "images", path)
    names = {fields.id("id"): fields.text("file_name") for _ in fields}
    split = "train" if "train" in path.name else "test"
    fields = Fields(data, "annotations", path)
    originals: dict[Id, str] = {
        fields.id("id"): fields.text("caption")
        for _ in fields
        if fields.text("foil_word") == _ORIGINAL
    }
    for _ in fields:
        if fields.text("foil_word") == _ORIGINAL:
            continue
        if fields.id("id") not in originals or fields.id("image_id") not in names:
            raise fields.error("its original caption or its image is not in the file")
        name = names[fields.id("image_id")]
        yield FoilPair(
            id=f"{split}/{fields.id('foil_id')}",
            split=split,
            image=ImagePart(image=name),
            cluster=name,
            caption=originals[fields.id("id")],
            foil_caption=fields.text("caption"),
            target_word=fields.text("target_word").lower(),
            foil_word=fields.text("foil_word").lower(),
        )


def _valse(data: dict[str, Any], path: Path) -> Iterator[FoilPair]:
    for key, record in data.items():
        needed = ("image_file", "caption", "foil", "classes", "classes_foil")
        if missing := [
            n for n in needed if not isinstance(record, dict) or record.get(n) in (None, "")
        ]:
            raise VlbError(f"{path}, record '{key}': '{missing[0]}' is missing")
        ballot = record.get("mturk") or {}
        votes = ballot.get("caption") if isinstance(ballot, dict) else ballot
        if votes is not None and not as_text(votes).isdecimal():
            raise VlbError(f"{path}, record '{key}': 'mturk' must count the votes for 'caption'")
        name, split = str(record["image_file"]), str(record.get("original_split") or "test")
        yield FoilPair(
            id=f"{split}/{key}",
            split=split,
            image=ImagePart(image=name),
            cluster=name,
            caption=str(record["caption"]).strip(),
            foil_caption=str(record["foil"]).strip(),
            target_word=str(record["classes"]).lower(),
            foil_word=str(record["classes_foil"]).lower(),
            # VALSE's own figures count the pairs that two of its three annotators confirmed.
            groups={} if votes is None else {"validated": "yes" if int(votes) >= 2 else "no"},
        )
