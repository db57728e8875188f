"""Settings of how questions are put and replies are read."""

import re
from operator import not_
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from vlb.config.base import Settings, problem_at
from vlb.errors import did_you_mean

PLACEHOLDERS = ("question", "hint", "options", "candidates")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
Parser = Literal["careful", "official"]
Temperature = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_QUOTED_TRUTH = {"true": True, "false": False}
ChainOfThought = Annotated[
    bool | str, AfterValidator(lambda value: _QUOTED_TRUTH.get(str(value).lower(), value))
]


class Prompt(Settings):
    """A benchmark's prompt and generation settings. Unset keys have the benchmark's defaults."""

    preset: Literal["vlb", "vlmevalkit", "lmms-eval"] = "vlb"
    """Whose default prompt to start from."""
    template: str | None = None
    """Text around `{question}`. It may also use `{hint}`, `{options}` and `{candidates}`."""
    system: str | None = None
    """A system prompt."""
    max_tokens: PositiveInt | None = None
    """The longest reply."""
    temperature: Temperature = 0
    """0 decodes greedily. Sampling is seeded."""
    chain_of_thought: ChainOfThought = Field(default=False, exclude_if=not_)
    """Ask for reasoning in place of a direct answer, with a higher default `max_tokens`. `true`
    asks to end with a line `Answer: ...`, and a text is your own instruction."""
    method: Literal["generate", "options", "likelihood", "occlusion"] = "generate"
    """`options` takes the likeliest allowed answer instead of reading a reply. For FOIL,
    `likelihood` compares captions, and `occlusion` finds T2's word by hiding each in turn."""

    @field_validator("template")
    @classmethod
    def _known_placeholders(cls, template: str | None) -> str | None:
        used = PLACEHOLDER.findall(template or "{question}")
        if unknown := [name for name in used if name not in PLACEHOLDERS]:
            raise ValueError(f"unknown {{{unknown[0]}}}; {did_you_mean(unknown[0], PLACEHOLDERS)}")
        if used.count("question") != 1:
            raise ValueError("the template must hold {question} exactly once")
        return template

    @model_validator(mode="after")
    def _thinking_needs_a_reply(self) -> "Prompt":
        if self.chain_of_thought and self.method != "generate":
            problem = f"the method '{self.method}' reads no reply; use the method 'generate'"
            raise problem_at("chain_of_thought", problem)
        return self
