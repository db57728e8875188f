"""A file of grades from A to D that people gave to replies."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from vlb.progress import log
from vlb.records import GRADES, ORIGINAL, Prediction
from vlb.store.tables import plain_id, read_table


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def apply_grades(
    path: Path, model: str, predictions: Sequence[Prediction], known: Iterable[str]
) -> list[Prediction]:
    """Columns: id and grade, and where they matter model, variant and seed."""
    ids = set(known)
    grades: dict[tuple[str, str, str], str] = {}
    for row in read_table(path, ["id", "question_id"], ["grade"]):
        name, grade = plain_id(row.required("id", "question_id")), row.text("grade").upper()
        if grade and grade not in GRADES:
            raise row.error(f"the grade must be A, B, C or D, not '{row.text('grade')}'")
        if not grade or _plain(row.text("model") or model) != _plain(model):
            continue
        if name not in ids:
            raise row.error(f"no sample has the id '{name}'")
        key = (row.text("variant") or ORIGINAL, row.identifier("seed"), name)
        if grades.setdefault(key, grade) != grade:
            raise row.error(f"an earlier row gives '{name}' another grade")
    if not grades:
        log.warning("warning: %s has no grade for the model '%s'", path, model)
    keys = ((p.variant, "" if p.seed is None else str(p.seed), p.id) for p in predictions)
    return [
        p.model_copy(update={"grade": grades.get(key)})
        for p, key in zip(predictions, keys, strict=True)
    ]
