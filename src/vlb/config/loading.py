"""From a YAML file to a checked config."""

from pathlib import Path
from typing import Any

import yaml

from vlb.config.base import validate
from vlb.config.root import Config
from vlb.errors import VlbError, located


class _StrictLoader(yaml.SafeLoader):
    """YAML lets a repeated key win silently, which would drop a model or a benchmark."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key '{key.value}' appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        data = yaml.load(path.read_bytes(), _StrictLoader)
    except OSError as error:
        raise VlbError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise VlbError(f"{path}{line}: {error.problem}") from None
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
