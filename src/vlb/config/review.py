"""Settings of human review."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from vlb.config.base import LocalFile, Settings


def _one_or_many(value: Any) -> Any:
    """A file's name may hold a comma."""
    return [value] if isinstance(value, str) else value


class Review(Settings):
    """What people decided on the pages of `vlb review`."""

    votes: Annotated[list[LocalFile], BeforeValidator(_one_or_many)] = []
    """The files that they saved. Of one reviewer's two votes on an item, the later counts."""
    veto: bool = False
    """Whether a variant that most of its reviewers do not pass is rejected."""
