"""From a YAML file to a checked config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vlb.config.base import validate
from vlb.config.root import Config
from vlb.errors import VlbError, located

MAX_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_DEPTH = 32
_SIZE_LIMIT = f"{MAX_BYTES / 1e6:g} MB"
_TOO_DEEP = f"the nesting is deeper than a config's limit of {MAX_DEPTH} levels"


@dataclass(frozen=True)
class _Extent:
    """The size of a YAML node, with its aliases written out."""

    values: int
    characters: int
    depth: int


class _StrictLoader(yaml.SafeLoader):
    """Checks the limits while it parses, since a few lines of aliases can stand for gigabytes.

    PyYAML, which Snakemake reads the same file with, has no such limits of its own.
    """

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._extents: dict[yaml.Node, _Extent] = {}
        self._depth = self._values = self._characters = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        if self._depth == MAX_DEPTH:
            raise _refusal(_TOO_DEEP, event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node
        if not is_alias:
            _refuse_repeated_keys(node)
            self._extents[node] = self._measure(node)
            self._count(_Extent(1, len(_text_of(node)), 1), event.start_mark)
        elif node in self._extents:
            self._count(self._extents[node], event.start_mark)
        else:
            raise _refusal(
                f"the alias *{event.anchor} holds itself, so {_TOO_DEEP}", event.start_mark
            )
        return node

    def _measure(self, node: yaml.Node) -> _Extent:
        children = [self._extents[child] for child in _children_of(node)]
        return _Extent(
            values=1 + sum(child.values for child in children),
            characters=len(_text_of(node)) + sum(child.characters for child in children),
            depth=1 + max((child.depth for child in children), default=0),
        )

    def _count(self, extent: _Extent, mark: yaml.Mark) -> None:
        self._values += extent.values
        self._characters += extent.characters
        too_large = "with any aliases written out, the config passes its limit of"
        if self._depth + extent.depth > MAX_DEPTH:
            raise _refusal(_TOO_DEEP, mark)
        if self._values > MAX_VALUES:
            raise _refusal(f"{too_large} {MAX_VALUES:,} keys and values", mark)
        if self._characters > MAX_BYTES:
            raise _refusal(f"{too_large} {_SIZE_LIMIT}", mark)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):
            # PyYAML lets Python's own errors through, as for the date 2025-13-01.
            kind = node.tag.rpartition(":")[2]
            problem = f"this is no valid {kind}; if it is text, put it in quotes"
            raise _refusal(problem, node.start_mark) from None


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _text_of(node: yaml.Node) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def _children_of(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [child for pair in node.value for child in pair]
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _refuse_repeated_keys(node: yaml.Node) -> None:
    """YAML lets a repeated key win silently, which would drop a model or a benchmark."""
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _refusal(f"the key '{key.value}' appears twice", key.start_mark)
            seen.add(key.value)


def parse_setting(setting: str, bare: bool | None = None) -> tuple[str, Any]:
    """Returns the key and the value of one `--set KEY=VALUE`. A key alone has the value `bare`."""
    key, equals, text = setting.partition("=")
    with located(f"--set {key}"):
        try:
            return key, yaml.load(text.encode(errors="replace"), _StrictLoader) if equals else bare
        except yaml.YAMLError as error:
            problem = getattr(error, "problem", "")
            raise VlbError(f"'{text}' is not valid YAML ({problem})") from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise VlbError(f"{path}: the file is larger than a config's limit of {_SIZE_LIMIT}")
        data = yaml.load(content, _StrictLoader)
    except OSError as error:
        raise VlbError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        is_pasted = ":\N{NO-BREAK SPACE}".encode() in content
        hint = "; the file has a no-break space after a colon" if is_pasted else ""
        raise VlbError(f"{path}{line}: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise VlbError(f"{path}: the text is neither UTF-8 nor UTF-16; save it as UTF-8") from None
    if not isinstance(data, dict):
        raise VlbError(f"{path}: a config is a mapping with the keys 'benchmarks' and 'models'")
    return data


def load_config(path: Path, data: dict[str, Any] | None = None) -> Config:
    """`data` stands for the file's content once Snakemake has merged overrides into it."""
    content = read_yaml(path) if data is None else data
    with located(path):
        return validate(Config, content, path.absolute().parent)
