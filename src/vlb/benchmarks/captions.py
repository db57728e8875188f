"""Captioning, scored against several references as on COCO."""

from collections.abc import Sequence
from pathlib import Path

from vlb.benchmarks.annotations.fields import Fields, Id
from vlb.benchmarks.core.definition import Definition, Reader
from vlb.benchmarks.core.downloads import vlmevalkit_table
from vlb.benchmarks.readers.columns import ANSWER, QUESTION, has_options
from vlb.benchmarks.readers.reading import Reading
from vlb.benchmarks.readers.tabular import Entry
from vlb.config.benchmarks import Imported
from vlb.inference.styles import Style
from vlb.records import Depiction, ImagePart, Sample, TextPart
from vlb.registry import BENCHMARKS, DATASETS, READERS
from vlb.scoring.caption_metrics import CAPTION_METRICS
from vlb.scoring.metrics import COMMON, Tally, measured
from vlb.scoring.rules import ALL, Summary, as_written
from vlb.store.files import read_json
from vlb.store.tables import TableRow

CAPTION_REQUEST = "Describe the image in one sentence."


@BENCHMARKS.register
class Captions(Definition):
    name = "captions"
    headlines = ("cider", "bleu_4", "rouge_l")
    metrics = (*CAPTION_METRICS, "rouge_l", *COMMON)
    default_question = CAPTION_REQUEST
    free_kind = "open"
    has_choices = False
    has_short_answers = False
    official = staticmethod(as_written)
    styles = {
        "vlb": Style("{question}", 64),
        "vlmevalkit": Style(
            "{question}",
            512,
            question="Please describe this image in general. Directly provide the description, "
            'do not include prefix like "This image depicts". ',
        ),
        "lmms-eval": Style(
            "{question}", 64, question="Provide a one-sentence caption for the provided image."
        ),
    }

    def summarise(self, tally: Tally) -> Summary:
        return {ALL: measured(tally, self.metrics)}

    def recognises(self, rows: Sequence[TableRow]) -> bool:
        """Each row has a list of references, and all ask for a caption or ask nothing."""
        question, *others = {row.text(*QUESTION).lower() for row in rows}
        asks_for_one = not question or question == CAPTION_REQUEST.lower() or "caption" in question
        has_references = bool(rows[0].listed(*ANSWER)) and not has_options(rows[0])
        return has_references and asks_for_one and not others

    def from_row(self, sample: Sample, entry: Entry) -> list[Sample]:
        meta = sample.meta | {"task": "caption"}
        return [sample.model_copy(update={"meta": meta, "rests_on": Depiction()})]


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
                rests_on=Depiction(),
            )
        )
    return Reading("captions", samples, path.parent / "images")


READERS.add(Reader("captions", read_captions, protocol="captions"))
DATASETS.add(
    vlmevalkit_table(
        "coco_caption", "VLMEval/COCO_VAL.tsv", "72a5079dead060269ac222c5aa5128af", "captions"
    )
)
