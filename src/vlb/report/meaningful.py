"""Which scores mean something. metrics.csv has every one, and the report shows only these."""

from collections.abc import Collection, Sequence

from vlb.scoring.comparisons import Comparison
from vlb.scoring.metrics import FAILURES, NEED_A_YES
from vlb.scoring.table import Row

# A counterfactual or a sham exists for chosen samples, which often all have one answer and need
# not make whole pairs or tasks. Only a figure that is a mean over samples survives that.
_PER_SAMPLE = ("accuracy", "yes_ratio", "unreadable", *FAILURES, "extracted")


def meaningful_rows(rows: Sequence[Row], paired: Collection[str] = ()) -> list[Row]:
    """`paired` names the recipes that are counterfactuals or shams."""
    all_no = _without_a_yes(rows)
    return [
        row
        for row in rows
        if not _lacks_its_yes(row, all_no)
        and (row.variant not in paired or row.metric in _PER_SAMPLE)
    ]


def meaningful_comparisons(
    comparisons: Sequence[Comparison], rows: Sequence[Row]
) -> list[Comparison]:
    """`rows` are all of the benchmark's."""
    all_no = _without_a_yes(rows)
    return [row for row in comparisons if not _lacks_its_yes(row, all_no)]


def _without_a_yes(rows: Sequence[Row]) -> set[tuple[str, str, str]]:
    """Recall is undefined just where every right answer is no."""
    return {
        (r.variant, r.scope, r.subset) for r in rows if r.metric == "recall" and r.value is None
    }


def _lacks_its_yes(row: Row | Comparison, all_no: set[tuple[str, str, str]]) -> bool:
    return row.metric in NEED_A_YES and (row.variant, row.scope, row.subset) in all_no
