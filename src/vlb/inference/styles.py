"""Each benchmark's default prompt."""

from dataclasses import dataclass, replace

from vlb.config.benchmarks import Prompt
from vlb.records import Kind


@dataclass(frozen=True)
class Style:
    template: str
    max_tokens: int


_BY_LETTER = "Answer with the option's letter from the given choices directly."
BY_KIND: dict[Kind, Style] = {
    "yes_no": Style("{hint}\n{question} Please answer YES or NO without an explanation.", 16),
    "choice": Style(f"{{hint}}\n{{question}}\n{{options}}\n{_BY_LETTER}", 32),
    "word": Style("{hint}\n{question}\nChoose from: {candidates}.\nAnswer with one word.", 16),
    "open": Style("{hint}\n{question}", 256),
}
_BY_PROTOCOL = {
    "pope": Style("{question} Please answer YES or NO without an explanation.", 16),
}


def style_for(protocol: str, kind: Kind, prompt: Prompt) -> Style:
    style = _BY_PROTOCOL.get(protocol, BY_KIND[kind])
    return replace(
        style,
        template=prompt.template or style.template,
        max_tokens=prompt.max_tokens or style.max_tokens,
    )
