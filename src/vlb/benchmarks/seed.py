"""SEED-Bench's image questions (Li et al., 2023)."""

from collections.abc import Sequence

from vlb.benchmarks.core.definition import Definition
from vlb.benchmarks.core.downloads import vlmevalkit_table
from vlb.config.benchmarks import HubTable
from vlb.inference.styles import BY_LETTER, Style
from vlb.registry import BENCHMARKS, DATASETS
from vlb.scoring import vlmevalkit
from vlb.store.tables import TableRow


@BENCHMARKS.register
class SeedBench(Definition):
    name = "seed"
    headlines = ("accuracy",)
    official = staticmethod(vlmevalkit.read_choice)
    styles = {"lmms-eval": Style(f"{{question}}\n{{options}}\n{BY_LETTER}", 32)}

    def recognises(self, rows: Sequence[TableRow]) -> bool:
        return rows[0].has("choice_a")


DATASETS.add(
    vlmevalkit_table(
        "seed",
        "benchmarks/SEEDBench/SEEDBench_IMG.tsv",
        "68017231464752261a2526d6ca3a10c0",
        otherwise=HubTable(id="lmms-lab-encoder/SEED-Bench", split=["test"]),
    )
)
