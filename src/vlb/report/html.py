"""Fills a page's template. A page is one file, and its policy forbids every outside request."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(page: str, **values: Any) -> str:
    assets = files("vlb.report") / "assets"
    style, cards, own = (
        (assets / n).read_text("utf-8") for n in ("style.css", "cards.js", f"{page}.js")
    )
    environment = Environment(
        loader=PackageLoader("vlb.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["base64"] = _base64
    script = cards + own
    return environment.get_template(f"{page}.html.j2").render(
        values,
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
