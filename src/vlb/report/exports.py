"""The files that a table or a figure is exported as. The page carries them too."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vlb.store.files import write_bytes

_FORMATS = {
    "csv": ("CSV", "text/csv"),
    "md": ("Markdown", "text/markdown"),
    "tex": ("LaTeX", "application/x-tex"),
    "pdf": ("PDF", "application/pdf"),
    "svg": ("SVG", "image/svg+xml"),
}


@dataclass(frozen=True)
class Export:
    stem: str
    suffix: str
    content: bytes

    @classmethod
    def of_lines(cls, stem: str, suffix: str, lines: Iterable[str]) -> "Export":
        return cls(stem, suffix, "".join(f"{line}\n" for line in lines).encode())

    @property
    def file_name(self) -> str:
        return f"{self.stem}.{self.suffix}"

    @property
    def label(self) -> str:
        return _FORMATS[self.suffix][0]

    @property
    def address(self) -> str:
        """It holds the content, so a link to it works in a page that was sent on alone."""
        return f"data:{_FORMATS[self.suffix][1]};base64,{base64.b64encode(self.content).decode()}"

    def write(self, folder: Path) -> None:
        write_bytes(folder / self.file_name, self.content)
