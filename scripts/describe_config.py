"""Writes the config's JSON schema and docs/reference/config.md from the settings classes.

Usage: describe_config.py [FOLDER], where FOLDER stands in for the repository's root.
"""

import json
import sys
from pathlib import Path

from vlb.config.base import Settings

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """\
# Config

Written by `make generated` from the settings classes, as is `config/config.schema.json`.

Relative paths resolve against the folder of the (first) config file. An unknown key, model or
recipe, or a missing path, stops the run before any job. For a list of names or numbers, one
value or `a, b` will do. A section's `backend`, `name` or `model` can stand for the section, as in
`editor: powerpaint` or `gates: [clipscore]`. A key that a benchmark does not use is refused.

With its aliases written out, a config may have 1 MB, 20,000 keys and values, and 32 levels.
`vlb run` checks that before Snakemake reads the file.
"""


def type_of(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(type_of(m) for m in members if m.get("type") != "null")
    if values := schema.get("enum") or schema.get("examples"):
        return ", ".join(f"`{value}`" for value in values)
    if "const" in schema:
        return f"`{schema['const']}`"
    if schema["type"] == "array":
        return f"list of {type_of(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"names to {type_of(values)}"
    return "path" if schema.get("format") == "path" else schema["type"]


def section(name, schema):
    lines = [
        f"## {name}\n",
        schema["description"] + "\n",
        "| Key | Value | Default | Meaning |",
        "|---|---|---|---|",
    ]
    for key, own in schema["properties"].items():
        default = own.get("default")
        shown = (
            ""
            if default in (None, []) or isinstance(default, dict)
            else f"`{json.dumps(default)}`".replace('"', "")
        )
        shown = "required" if key in schema.get("required", ()) else shown
        lines.append(
            f"| `{key}` | {type_of(own)} | {shown} | "
            f"{' '.join(own.get('description', '').split())} |"
        )
    return "\n".join(lines) + "\n"


def generated():
    # Reading the keys' docstrings is too slow for every job to do. It happens as a class is
    # defined, so it is switched on before the import.
    Settings.model_config["use_attribute_docstrings"] = True
    from vlb.config.root import Config

    schema = Config.model_json_schema()
    sections = [section(name, own) for name, own in {"Config": schema, **schema["$defs"]}.items()]
    return {
        "config/config.schema.json": json.dumps(schema, indent=1) + "\n",
        "docs/reference/config.md": "\n".join([INTRODUCTION, *sections]),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT
    for name, text in generated().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
