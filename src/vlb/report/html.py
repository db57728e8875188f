"""Fills a page's template. A page is one file, and its policy forbids every outside request."""

import base64
import hashlib
from fnmatch import fnmatch
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(page: str, **values: Any) -> str:
    style, script = _joined("style.css", page), _joined("cards.js", page)
    environment = Environment(
        loader=PackageLoader("vlb.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(f"{page}.html.j2").render(
        values,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _joined(shared: str, page: str) -> str:
    """The shared file, then the page's of that kind, such as review-storage.js and review.js."""
    assets, suffix = files("vlb.report") / "assets", shared.rpartition(".")[2]
    names = sorted(
        asset.name for asset in assets.iterdir() if fnmatch(asset.name, f"{page}*.{suffix}")
    )
    return "".join((assets / name).read_text("utf-8") for name in [shared, *names])
