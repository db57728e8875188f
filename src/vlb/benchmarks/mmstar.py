"""MMStar (Chen et al., 2024): 1,500 questions that were chosen to need their image."""

from collections.abc import Sequence

from vlb.benchmarks.core.definition import Definition
from vlb.benchmarks.core.downloads import hub_table, vlmevalkit_file
from vlb.benchmarks.readers.columns import has_options, with_options
from vlb.benchmarks.readers.inline_options import inline_options
from vlb.inference.styles import BY_LETTER, Style
from vlb.registry import BENCHMARKS, DATASETS
from vlb.scoring.items import Item
from vlb.scoring.metrics import COMMON
from vlb.store.tables import TableRow


@BENCHMARKS.register
class MMStar(Definition):
    name = "mmstar"
    headlines = ("accuracy",)
    metrics = COMMON
    styles = {"lmms-eval": Style(f"{{question}}\n{{options}}\n{BY_LETTER.rstrip('.')}", 32)}

    def recognises(self, rows: Sequence[TableRow]) -> bool:
        return rows[0].has("l2_category") and rows[0].has("bench")

    def normalised(self, row: TableRow) -> TableRow:
        """The hub's questions hold their options. Apart, as in VLMEvalKit, they can be moved."""
        inline = None if has_options(row) else inline_options(row.text("question"))
        if inline is None or inline.closing:
            return row
        return with_options(row, inline.options).updated(question=inline.stem)

    @staticmethod
    def official(sample: Item, reply: str) -> str | None:
        """The first letter counts, so 'Answer: B' is an A."""
        text = reply.lower().strip()
        for opening in ("(", "option ", "the answer is "):
            if text.startswith(opening):
                text = text.removeprefix(opening)
                break
        return text[0].upper() if text[:1].upper() in sample.labels else None


DATASETS.add(
    hub_table(
        "mmstar",
        "Lin-Chen/MMStar@bc98d668301da7b14f648724866e57302778ab27",
        otherwise=vlmevalkit_file("MMStar", "e1ecd2140806c1b1bbf54b43372efb9e"),
    )
)
