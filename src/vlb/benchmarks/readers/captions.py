"""A COCO captions file as a captioning benchmark."""

from pathlib import Path

from vlb.benchmarks.coco import Fields, Id
from vlb.benchmarks.readers.reading import Reading
from vlb.config.benchmarks import Imported
from vlb.records import ImagePart, Sample, TextPart
from vlb.store.files import read_json

CAPTION_REQUEST = "Describe the image in one sentence."


def read_captions(path: Path, settings: Imported) -> Reading:
    data = read_json(path)
    references: dict[Id, list[str]] = {}
    for _ in (fields := Fields(data, "annotations", path)):
        references.setdefault(fields.id("image_id"), []).append(
            " ".join(fields.text("caption").split())
        )
    names = {}
    if "images" in data:
        fields = Fields(data, "images", path)
        names = {fields.id("id"): fields.text("file_name") for _ in fields}
    samples = []
    for image_id, captions in references.items():
        name = names.get(image_id) or f"{image_id:0>12}.jpg"
        samples.append(
            Sample(
                id=str(image_id),
                kind="open",
                subset="captions",
                cluster=name,
                unit=str(image_id),
                parts=[ImagePart(image=name), TextPart(text=CAPTION_REQUEST)],
                answers=captions,
                meta={"task": "caption"},
            )
        )
    return Reading("captions", samples, path.parent / "images")
