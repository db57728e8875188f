"""Each benchmark's default prompt, and the defaults of VLMEvalKit and lmms-eval."""

from dataclasses import dataclass, replace

from vlb.config.prompt import Prompt
from vlb.errors import VlbError
from vlb.records import BenchmarkInfo, Kind


@dataclass(frozen=True)
class Style:
    template: str
    max_tokens: int
    drop: str | None = None
    """An instruction that questions may carry, and that the template replaces."""
    question: str | None = None
    """Asked in place of the sample's own text."""


_MME_INSTRUCTION = " Please answer yes or no."
_YES_OR_NO = "Please answer YES or NO without an explanation."
_BY_LETTER = "Answer with the option's letter from the given choices directly."
_BRIEFLY = "Answer the question using a single word or phrase."

BY_KIND: dict[Kind, Style] = {
    "yes_no": Style(f"{{hint}}\n{{question}} {_YES_OR_NO}", 16, drop=_MME_INSTRUCTION),
    "choice": Style(f"{{hint}}\n{{question}}\n{{options}}\n{_BY_LETTER}", 32),
    "word": Style("{hint}\n{question}\nChoose from: {candidates}.\nAnswer with one word.", 16),
    "open": Style("{hint}\n{question}", 256),
}
_OWN = {
    "pope": Style(f"{{question}} {_YES_OR_NO}", 16),
    "mme": Style("{question}", 16),
    "demon": Style("{question}", 128),
    "captions": Style("{question}", 64),
    "owleval": Style("{question}", 512),
}
# VLMEvalKit leaves the token limit to each model's wrapper, so those limits are ours.
_VLMEVALKIT = {
    "yes_no": Style("{question}", 128),
    "open": Style("{question}", 512),
    "choice": Style(
        "Hint: {hint}\nQuestion: {question}\nOptions:\n{options}\n"
        "Please select the correct answer from the options above. \n",
        128,
    ),
    "captions": Style(
        "{question}",
        512,
        question="Please describe this image in general. Directly provide the description, "
        'do not include prefix like "This image depicts". ',
    ),
}
_LMMS_EVAL = {
    "pope": Style(f"{{question}}\n{_BRIEFLY}", 128),
    "mme": Style(f"{{question}}\n{_BRIEFLY}", 16, drop=_MME_INSTRUCTION),
    "mmbench": Style(
        f"{{hint}} {{question}} There are several options:\n{{options}}\n\n{_BY_LETTER}", 1024
    ),
    "seed": Style(f"{{question}}\n{{options}}\n{_BY_LETTER}", 32),
    "captions": Style(
        "{question}", 64, question="Provide a one-sentence caption for the provided image."
    ),
}


def style_for(info: BenchmarkInfo, kind: Kind, prompt: Prompt) -> Style:
    if kind in info.styles:
        return Style(**info.styles[kind])
    protocol = info.protocol
    style = {
        "vlb": _OWN.get(protocol, BY_KIND[kind]),
        "vlmevalkit": None
        if protocol in ("demon", "foil")
        else _VLMEVALKIT.get(protocol, _VLMEVALKIT.get(kind)),
        "lmms-eval": _LMMS_EVAL.get(protocol),
    }[prompt.preset]
    if style is None:
        raise VlbError(f"prompt.preset: '{prompt.preset}' has no prompt for a {protocol} benchmark")
    if prompt.template:
        style = Style(prompt.template, style.max_tokens)
    return replace(style, max_tokens=prompt.max_tokens or style.max_tokens)
