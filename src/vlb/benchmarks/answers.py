"""Prediction files, ours and other tools', joined to a benchmark's samples."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import cast, get_args

from vlb.benchmarks.readers.mme import mme_lines, mme_task
from vlb.errors import VlbError, some_of
from vlb.records import ORIGINAL, Prediction, ReplyStatus, Sample, group_by
from vlb.scoring.suites import demon_task
from vlb.store.files import files_under
from vlb.store.tables import Row, as_text, plain_id, read_table

_REPLY = ("reply", "filtered_resps", "prediction", "pred_response")
_OTHER_REPLY = ("pred", "output", "response", "model_answer", "model_output", "generated_text")
# These hold the reply in some tools' files, and the question or its label in others.
_PERHAPS_REPLY = ("text", "caption", "answer")
_ID = ("id", "index", "question_id", "sample_id", "image_id")
# LLaVA's POPE file numbers each split's rows from its own multiple of ten million.
_LLAVA_SPLITS, _LLAVA_STEP = ("adversarial", "random", "popular"), 10**7


@dataclass(frozen=True)
class Answer:
    name: str
    """How the file identifies it."""
    samples: Sequence[Sample]
    reply: str
    status: ReplyStatus = "ok"


@dataclass(frozen=True)
class Joined:
    samples: list[Sample]
    predictions: list[Prediction]
    problems: list[str]


def join_answers(path: Path, samples: Sequence[Sample], partial: bool) -> Joined:
    """A partial score leaves out whole units, so that half a pair never counts as a pair."""
    answers = list(_Finder(samples).answers_in(path))
    by_id = group_by(
        ((s.id, answer) for answer in answers for s in answer.samples), lambda pair: pair[0]
    )
    faults = {
        "unknown": [answer.name for answer in answers if not answer.samples],
        "repeated": [name for name, own in by_id.items() if len(own) > 1],
        "missing": [sample.id for sample in samples if sample.id not in by_id],
    }
    problems = [
        f"{len(ids):,} {kind} id{'s' * (len(ids) > 1)}: {some_of(ids)}"
        for kind, ids in faults.items()
        if ids
    ]
    if problems and not partial:
        raise VlbError(f"{path}: {'; '.join(problems)}. Use --partial to score the rest")
    settled = {
        name: own[0][1] for name, own in by_id.items() if len({a.reply for _, a in own}) == 1
    }
    broken = {sample.unit for sample in samples if sample.id not in settled}
    kept = [sample for sample in samples if sample.unit not in broken]
    if not kept:
        raise VlbError(f"{path}: no sample can be scored; {'; '.join(problems)}")
    history = kept[0].variant
    where = {"variant": history.recipe, "seed": history.seed} if history else {}
    chosen = (settled[sample.id] for sample in kept)
    predictions = [
        Prediction(id=s.id, reply=a.reply, status=a.status).model_copy(update=where)
        for s, a in zip(kept, chosen, strict=True)
    ]
    return Joined(kept, predictions, problems)


def _squeezed(text: str) -> str:
    return re.sub(r"\W+", "", text.lower().replace("please answer yes or no", ""))


class _Finder:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._repeats: Counter[str] = Counter()
        self._by_id = {sample.id: sample for sample in samples}
        self._by_source = group_by(samples, lambda sample: str(sample.meta.get("source_id")))
        self._by_subset = group_by(samples, lambda sample: sample.subset)
        self._by_unit = group_by(samples, lambda sample: sample.unit)
        rows = {s.id: str(s.meta.get("row", position)) for position, s in enumerate(samples)}
        self._by_row = group_by(samples, lambda sample: rows[sample.id])
        history = samples[0].variant if samples else None
        self._variant = (history.recipe, str(history.seed)) if history else (ORIGINAL, "")

    def answers_in(self, path: Path) -> Iterator[Answer]:
        files = [
            f for f in files_under(path) if f == path or f.name == "pred.json" or mme_task(f.stem)
        ]
        if not files:
            raise VlbError(f"{path}: no such file, nor a folder of MME or DEMON predictions")
        for file in files:
            task = mme_task(file.stem) if file.suffix == ".txt" else None
            yield from self._mme(file, task) if task else self._table(file)

    def _mme(self, file: Path, task: str) -> Iterator[Answer]:
        for _, (image, question, _, *reply) in mme_lines(file, 3):
            unit = f"{task}/{PurePosixPath(image).stem}"
            found = [
                s for s in self._by_unit.get(unit, ()) if _squeezed(s.text) == _squeezed(question)
            ]
            yield Answer(f"{unit} '{question}'", found, " ".join(reply))

    def _table(self, file: Path) -> Iterator[Answer]:
        columns = (*_REPLY, *_OTHER_REPLY, *_PERHAPS_REPLY)
        rows = [row for row in read_table(file, columns) if self._is_ours(row)]
        numbers = (row.text("question_id") for row in rows)
        from_llava = any(
            n.isdecimal() and n not in self._by_id and int(n) > _LLAVA_STEP for n in numbers
        )
        if len(rows) == len(self._samples):
            # As many rows as samples: a run on our export, whose rows are numbered afresh.
            self._by_row = {str(n): [sample] for n, sample in enumerate(self._samples)}
        found = [self._find(row, position, from_llava) for position, row in enumerate(rows)]
        column = _reply_column(
            file, [(row, own) for row, (_, own) in zip(rows, found, strict=True)]
        )
        for row, (name, samples) in zip(rows, found, strict=True):
            if not row.has(column):
                raise row.error(f"there is no '{column}'")
            reply = row.cells[column]
            while isinstance(reply, list) and len(reply) == 1:
                reply = reply[0]
            if isinstance(reply, list | dict):
                raise row.error(f"'{column}' must be one text")
            for sample in samples if column != "reply" else ():
                _check_same_question(row, sample)
            yield Answer(name, samples, as_text(reply), _status(row, as_text(reply)))

    def _is_ours(self, row: Row) -> bool:
        """The workflow's predictions hold every variant and seed."""
        return (
            not row.has("reply")
            or not row.has("variant")
            or (row.text("variant"), row.text("seed")) == self._variant
        )

    def _find(self, row: Row, position: int, from_llava: bool) -> tuple[str, Sequence[Sample]]:
        if row.text("sample_id") in self._by_id and not row.has("pred_response"):
            return row.text("sample_id"), [self._by_id[row.text("sample_id")]]
        if row.has("doc_id") or (not row.has(*_ID) and row.has("question")):
            number = row.text("doc_id") or str(position)
            return f"row {number}", self._by_row.get(number, ())
        is_caption = bool(self._samples[0].meta.get("task")) and row.has("image_id")
        name = plain_id(row.required(*(("image_id",) if is_caption else _ID)))
        if row.has("sample_id") and row.has("pred_response"):
            folder = row.path.absolute().parent.name
            tasks = [*self._by_subset]
            name = f"{tasks[0] if len(tasks) == 1 else demon_task(folder, folder)[0]}/{name}"
        if from_llava and name.isdecimal() and int(name) < len(_LLAVA_SPLITS) * _LLAVA_STEP:
            split, line = divmod(int(name), _LLAVA_STEP)
            return name, self._by_subset.get(_LLAVA_SPLITS[split], [])[max(line - 1, 0) : line]
        if name not in self._by_id and f"{name}/2" in self._by_id:
            # Where a source repeats an id, its answers are taken in order.
            self._repeats[name] += 1
            name = f"{name}/{self._repeats[name]}"
        if name in self._by_id:
            return name, [self._by_id[name]]
        found = self._by_source.get(name, [])
        if row.text("category") in self._by_subset:
            found = [sample for sample in found if sample.subset == row.text("category")]
        if len({sample.meta.get("row", sample.id) for sample in found}) > 1:
            raise row.error(f"the id '{name}' fits several samples: {some_of(s.id for s in found)}")
        return name, found


def _reply_column(file: Path, rows: Sequence[tuple[Row, Sequence[Sample]]]) -> str:
    first = rows[0][0] if rows else Row(file, "", {"reply": None})
    if known := next(filter(first.has, _REPLY), None):
        return known
    pairs = [(row, sample) for row, samples in rows for sample in samples]

    def is_the_benchmark_s_own(column: str) -> bool:
        for row, sample in pairs:
            own = (
                ["".join(sample.answers), *sample.answer_texts]
                if column == "answer"
                else [sample.text]
            )
            if _squeezed(as_text(row.cells.get(column))) not in map(_squeezed, own):
                return False
        return bool(pairs)

    found = [*filter(first.has, _OTHER_REPLY)] or [
        c for c in filter(first.has, _PERHAPS_REPLY) if not is_the_benchmark_s_own(c)
    ]
    if len(found) != 1:
        doubt = (
            f"{some_of(found)} could each hold the reply"
            if found
            else "it holds the questions or their answers, but no reply"
        )
        raise VlbError(f"{file}: {doubt}; call the column of replies 'reply'")
    return found[0]


def _check_same_question(row: Row, sample: Sample) -> None:
    """Other tools number their rows, and another revision of a benchmark reuses the numbers."""
    asked = row.value("question", "prompt", "input")
    is_plain = len(sample.images) <= 1 and not sample.meta.get("task")
    if is_plain and isinstance(asked, str) and _squeezed(sample.text) not in _squeezed(asked):
        raise row.error(
            f"it answers {asked[:80]!r}, but the sample '{sample.id}' asks {sample.text[:80]!r}; "
            "the file is for another benchmark or revision"
        )
    target = row.text("target").lower() if isinstance(row.value("target"), str) else ""
    if target in (label.lower() for label in sample.labels) and target not in (
        a.lower() for a in sample.answers or [target]
    ):
        raise row.error(f"its target is '{target}', but the answer of '{sample.id}' is not")


def _status(row: Row, reply: str) -> ReplyStatus:
    if row.has("reply") and row.text("status") in get_args(ReplyStatus):
        return cast(ReplyStatus, row.text("status"))
    return "error" if "Failed to obtain answer" in reply else "ok"
