"""The table of answers: one row for each model and question, from the outcomes that are scored."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from vlb.errors import VlbError
from vlb.scoring.metrics import Outcome
from vlb.store.files import atomic_path, write_bytes
from vlb.store.spreadsheets import csv_bytes

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = pa.schema(
    {
        "model": pa.string(),
        "benchmark": pa.string(),
        "variant": pa.string(),
        "seed": pa.int64(),
        "id": pa.string(),
        "subset": pa.string(),
        "reference": pa.string(),
        "reply": pa.string(),
        "reading": pa.string(),
        "credit": pa.float64(),
        "status": pa.string(),
    }
)
_BATCH_SIZE = 10_000

ByModel = Mapping[str, Iterable[Outcome]]


def _reference(answers: tuple[str, ...]) -> str | None:
    """Returns the one right answer, or a JSON list of several."""
    if len(answers) > 1:
        return json.dumps(answers, ensure_ascii=False)
    return answers[0] if answers else None


def _encodable(text: str) -> str:
    """A reply in JSON can end in half a character, which UTF-8 cannot hold. That becomes '?'."""
    return text.encode(errors="replace").decode()


def _row(model: str, benchmark: str, outcome: Outcome) -> tuple[object, ...]:
    sample = outcome.sample
    return (
        model,
        benchmark,
        *sample.variant,
        sample.id,
        sample.subset,
        _reference(sample.answers),
        _encodable(outcome.reply),
        outcome.reading and _encodable(outcome.reading),
        None if outcome.credit is None else float(outcome.credit),
        outcome.answer_status,
    )


def _rows(benchmark: str, outcomes: ByModel) -> Iterator[tuple[object, ...]]:
    return (_row(model, benchmark, each) for model, own in outcomes.items() for each in own)


def _batches(benchmark: str, outcomes: ByModel) -> Iterator[pa.RecordBatch]:
    rows = _rows(benchmark, outcomes)
    while batch := list(islice(rows, _BATCH_SIZE)):
        yield pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA)


def _as_frame(table: pa.Table) -> "pd.DataFrame":
    """Seeds stay whole numbers, although the originals have none."""
    import pandas as pd

    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame


def answers_frame(benchmark: str, outcomes: ByModel) -> "pd.DataFrame":
    """Returns the table of each model's outcomes on one benchmark."""
    return _as_frame(pa.Table.from_batches(_batches(benchmark, outcomes), SCHEMA))


def write_answers(path: Path, benchmark: str, outcomes: ByModel) -> None:
    """Writes the same table as CSV, in which no text can act as a spreadsheet's formula."""
    write_bytes(path, csv_bytes(SCHEMA.names, _rows(benchmark, outcomes)))


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[str, ByModel], None]]:
    """Yields a function that adds one benchmark's rows, without holding them all in memory."""
    with atomic_path(path) as temporary, pq.ParquetWriter(temporary, SCHEMA) as writer:

        def add(benchmark: str, outcomes: ByModel) -> None:
            for batch in _batches(benchmark, outcomes):
                writer.write_batch(batch)

        yield add


def read_answers(path: Path) -> "pd.DataFrame":
    """Reads what `parquet_writer` wrote."""
    try:
        return _as_frame(pq.ParquetFile(path).read())
    except (pa.ArrowException, OSError):
        raise VlbError(f"{path} is damaged; delete it and rerun") from None
