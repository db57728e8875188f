"""What all settings share: strict keys, paths relative to the config, and plain errors."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError, core_schema

from vlb import plugins
from vlb.errors import VlbError, did_you_mean
from vlb.registry import Registry

M = TypeVar("M", bound=BaseModel)
HUB_ID = r"\w[\w.-]*(/[\w.-]+)?"
_HASH = re.compile(r"[0-9a-f]{30}")
# A value that fails a pattern may be a key pasted in the wrong place, so it is not repeated.
_UNQUOTED = ("value_error", "string_pattern_mismatch")


def problem_at(key: str, message: str) -> PydanticCustomError:
    """An error about `key`, raised by a validator of the section that holds it."""
    return PydanticCustomError("at_key", "{message}", {"key": key, "message": message})


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                hint = did_you_mean(str(key), cls.model_fields)
                raise problem_at(str(key), f"unknown key; {hint}")
        return data


def _absolute(path: Path | str, info: ValidationInfo) -> Path:
    base: Path = (info.context or {}).get("base", Path.cwd())
    return _resolved(base / Path(path).expanduser())


def _resolved(path: Path) -> Path:
    """The hub's cache, git-annex and DVC link to files that are named by their hash.

    Only the last link to such a file has its suffix, and its images beside it.
    """
    target = path.resolve()
    if not (_HASH.search(target.name) and target.is_file()):
        return target
    while path.is_symlink() and (following := path.parent / path.readlink()).is_symlink():
        path = following
    return path.parent.resolve() / path.name


def _existing(path: Path, info: ValidationInfo) -> Path:
    found = _absolute(path, info)
    if not found.exists():
        raise ValueError(f"{found} does not exist")
    return found


def _file(path: Path) -> Path:
    if path.is_dir():
        raise ValueError(f"{path} is a folder, where a file is needed")
    return path


def _folder(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"{path} is a file, where a folder is needed")
    return path


def _hub_id_or_folder(source: str, info: ValidationInfo) -> str:
    if _absolute(source, info).is_dir():
        return str(_absolute(source, info))
    if not re.fullmatch(HUB_ID, source):
        raise ValueError(f"{_absolute(source, info)} is no folder, and '{source}' is no hub id")
    return source


def _safe_in_paths(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise ValueError(f"'{name}' becomes a file name: use letters, digits, '_', '.' and '-'")
    return name


def number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return [value] if type(value) in (int, dict) else value


def shorthand_for(key: str) -> BeforeValidator:
    """Let a bare word stand for a section that sets only `key`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def plugin_of(group: plugins.Group) -> AfterValidator:
    def installed(name: str) -> str:
        try:
            plugins.version(group, name)
        except VlbError as error:
            raise ValueError(str(error)) from None
        return name

    return AfterValidator(installed)


@dataclass(frozen=True)
class NameIn:
    """Marks a key whose value names an entry of a registry, which is not asked until needed."""

    registry: Registry[Any]
    unless: Callable[[Any], bool] | None = None

    def _allowed(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not (self.unless and self.unless(self.registry[name]))]

    def _checked(self, name: str) -> str:
        if name not in self.registry or not self._allowed([name]):
            hint = did_you_mean(name, self._allowed(self.registry.names()))
            raise ValueError(f"unknown value '{name}'; {hint}")
        return name

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(self._checked, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        """Not an `enum`, or an editor would mark a plug-in's name as wrong."""
        return handler(schema) | {"examples": self._allowed(sorted(self.registry.built_in))}


AnyPath = Annotated[Path, AfterValidator(_absolute)]
LocalPath = Annotated[Path, AfterValidator(_existing)]
LocalFile = Annotated[LocalPath, AfterValidator(_file)]
LocalFolder = Annotated[LocalPath, AfterValidator(_folder)]
WeightSource = Annotated[str, AfterValidator(_hub_id_or_folder)]
Name = Annotated[str, BeforeValidator(number_as_text), AfterValidator(_safe_in_paths)]
OneOrMany = BeforeValidator(_listed)


def validate(model: type[M], data: Any, base: Path | None = None) -> M:
    """Build `model` from `data`, or name the first key at fault."""
    try:
        return model.model_validate(data, context={"base": base or Path.cwd()})
    except ValidationError as error:
        raise VlbError(describe(error.errors()[0], data)) from None


def describe(error: ErrorDetails, data: Any) -> str:
    context = error.get("ctx", {})
    keys = _keys_in(data, error["loc"], keep_last=error["type"] == "missing")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "at_key":
        keys.append(context["key"])
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] in ("union_tag_invalid", "union_tag_not_found"):
        keys.append(context["discriminator"].strip("'"))
        message = "this key is required"
        if "tag" in context:
            message = _unknown_value(context["tag"], context["expected_tags"])
    elif error["type"] == "literal_error" and isinstance(error["input"], str):
        message = _unknown_value(error["input"], context["expected"])
    elif error["type"] not in _UNQUOTED and not isinstance(error["input"], dict | list):
        message = f"{message[0].lower()}{message[1:]}, not {error['input']!r}"
    return f"{'.'.join(keys)}: {message}" if keys else message


def _unknown_value(value: str, expected: str) -> str:
    known = re.findall(r"'([^']*)'", expected)
    return f"unknown value '{value}'; {did_you_mean(value, known)}"


def _keys_in(data: Any, location: tuple[int | str, ...], keep_last: bool) -> list[str]:
    """The error's location without the names that pydantic gives to union members."""
    keys = []
    for position, key in enumerate(location, 1):
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            keys.append(str(key))
            data = data[key]
        elif keep_last and position == len(location):
            keys.append(str(key))
    return keys
