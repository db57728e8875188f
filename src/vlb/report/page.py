"""report.html: one file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vlb.records import LETTERS, BenchmarkInfo
from vlb.report import scores
from vlb.report.gallery import EXAMPLES_PER_RECIPE, Example, Yield
from vlb.scoring.protocols import ALL
from vlb.scoring.suites import MME_SUITES


@dataclass(frozen=True)
class Section:
    name: str
    info: BenchmarkInfo
    lines: list[scores.Line]
    yields: list[Yield]
    examples: dict[str, list[Example]]
    fidelity: list[list[str]]

    @property
    def metrics(self) -> list[str]:
        headline = scores.headline_of(self.info.protocol, self.lines)
        return list(dict.fromkeys([headline, *(m for line in self.lines for m in line.cells)]))

    @property
    def overall(self) -> list[scores.Line]:
        """The whole benchmark, and the parts of it that are reported beside that."""
        leading = (x for x in self.lines if x.subset in (ALL, *MME_SUITES) or "/T" in x.subset)
        return [line for line in leading if line.scope == ALL]

    @property
    def labels(self) -> tuple[str, ...]:
        has_parts = any(line.subset != ALL for line in self.overall)
        return ("model", "variant", "subset") if has_parts else ("model", "variant")


def render_page(
    sections: Sequence[Section], caveats: Sequence[str], provenance: dict[str, Any]
) -> str:
    environment = Environment(
        loader=PackageLoader("vlb.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.j2").render(
        sections=sections,
        caveats=caveats,
        provenance=provenance,
        number=scores.number,
        interval=scores.interval,
        letters=LETTERS,
        per_recipe=EXAMPLES_PER_RECIPE,
    )
