"""The planner's and judge's prompts: Jinja files that a user's folder can replace one by one."""

from pathlib import Path

from jinja2 import FunctionLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from vlb.errors import VlbError, did_you_mean
from vlb.records import LETTERS
from vlb.store.files import read_text

BUILT_IN = Path(__file__).with_name("prompts")


class Templates:
    def __init__(self, overrides: Path | None) -> None:
        self._paths = {path.name: path for path in BUILT_IN.glob("*.j2")}
        for path in sorted(overrides.glob("*.j2")) if overrides else ():
            if path.name not in self._paths:
                raise VlbError(f"{path} replaces no prompt; {did_you_mean(path.name, self._paths)}")
            self._paths[path.name] = path
        self._environment = SandboxedEnvironment(
            loader=FunctionLoader(self._source),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def _source(self, name: str) -> str | None:
        return read_text(self._paths[name]) if name in self._paths else None

    def render(self, name: str, **values: object) -> str:
        try:
            template = self._environment.get_template(f"{name}.j2")
            return template.render(values, letters=LETTERS).strip()
        except TemplateError as error:
            raise VlbError(f"{self._paths[f'{name}.j2']}: {error}") from None
