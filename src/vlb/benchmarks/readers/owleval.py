"""OwlEval's questions. They have no reference answers, and some form conversations."""

from pathlib import Path

from vlb.benchmarks.readers.reading import Reading, sample_at
from vlb.config.benchmarks import Imported
from vlb.records import ImagePart, Sample, TextPart
from vlb.store.tables import read_table


def read_owleval(path: Path, settings: Imported) -> Reading:
    file = path / "questions.jsonl" if path.is_dir() else path
    samples: list[Sample] = []
    for row in read_table(file, ["question_id"], ["image"], ["question"]):
        listed = row.listed("category", "type") or [row.text("category", "type")]
        turns = [
            f"{kind}_turn" for kind in ("single", "multi") if any(kind in str(x) for x in listed)
        ]
        number, image = row.required("question_id"), row.required("image")
        last = samples[-1] if samples else None
        # A question that also stands on its own opens a conversation; it never continues one.
        continues = (
            turns == ["multi_turn"]
            and last
            and last.cluster == image
            and last.subset == "multi_turn"
        )
        samples.append(
            sample_at(
                row.where,
                id=number,
                kind="open",
                subset=turns[-1] if turns else "single_turn",
                cluster=image,
                unit=last.unit if last and continues else number,
                previous=last.id if last and continues else None,
                parts=[ImagePart(image=image), TextPart(text=row.required("question"))],
                meta={"ability": row.text("ability")},
            )
        )
    return Reading("owleval", samples, file.parent / "cases")
