"""MMBench (Liu et al., 2023): each question is asked in every rotation of its options."""

from collections.abc import Sequence

from vlb.benchmarks.core.definition import Definition
from vlb.benchmarks.core.downloads import vlmevalkit_table
from vlb.config.benchmarks import HubTable
from vlb.inference.styles import BY_LETTER, Style
from vlb.records import Sample
from vlb.registry import BENCHMARKS, DATASETS
from vlb.scoring import vlmevalkit
from vlb.store.tables import TableRow


@BENCHMARKS.register
class MMBench(Definition):
    name = "mmbench"
    headlines = ("circular_accuracy", "accuracy")
    official = staticmethod(vlmevalkit.read_choice)
    is_circular = True
    styles = {
        "lmms-eval": Style(
            f"{{hint}} {{question}} There are several options:\n{{options}}\n\n{BY_LETTER}", 1024
        )
    }

    def recognises(self, rows: Sequence[TableRow]) -> bool:
        """MMStar's table has the same columns, and also `bench`."""
        first = rows[0]
        return (
            first.has("a", "options", "choices")
            and first.has("l2_category")
            and not first.has("bench")
        )

    def suits(self, samples: Sequence[Sample]) -> bool:
        return any(sample.rotation for sample in samples) and all(s.options for s in samples)


DATASETS.add(
    vlmevalkit_table(
        "mmbench",
        "benchmarks/MMBench/MMBench_DEV_EN.tsv",
        "b6caf1133a01c6bb705cf753bb527ed8",
        otherwise=HubTable(id="lmms-lab-encoder/MMBench", config="en", split=["dev"]),
    )
)
DATASETS.add(
    vlmevalkit_table(
        "mmbench_v11",
        "benchmarks/MMBench/MMBench_DEV_EN_V11.tsv",
        "30c05be8f2f347a50be25aa067248184",
        protocol="mmbench",
    )
)
