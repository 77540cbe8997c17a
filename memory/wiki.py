"""A folder of Markdown pages with an index. People edit both, so text is only ever added."""

import re
import stat
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from memory.errors import Declined
from memory.files import decode, write_atomically
from memory.text import fold, one_line

INDEX = "index.md"
MAX_NAME_BYTES = 120  # file systems allow 255, and the temporary file's name is longer
MAX_PAGE_BYTES = 1024 * 1024

_LINK = re.compile(r"\[((?:\\.|[^\[\]\\\n]){1,400})\]\(([^()\s]{1,400}\.md)\)")
_MARKUP = re.compile(r"[\\\[\]<>*_`]")


class Wiki:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.index = directory / INDEX

    def read_index(self) -> str:
        return self._read(self.index)

    def page(self, title: str) -> Path:
        """The page that the index lists under this title, or else one named after the title."""
        for label, target in _LINK.findall(self.read_index()):
            listed = self.directory / unquote(target)
            if fold(re.sub(r"\\(.)", r"\1", label)) == fold(title) and self._is_page(listed):
                return listed
        name = slug(title)
        namesakes = (p for p in sorted(self.directory.glob("*.md")) if slug(p.stem) == name)
        return next((p for p in namesakes if p != self.index), self.directory / f"{name}.md")

    def addition(self, title: str, body: str, author: str, today: date) -> tuple[Path, str, str]:
        """The page, the lines that it has, and those that `write` would put after them."""
        title, body = one_line(title), body.strip()
        path = self.page(title)
        if not (old := self._read(path).rstrip()):
            heading = "" if body.startswith("# ") else f"# {title}\n\n"
            return path, "", f"{heading}{body}\n"
        is_there = f" {fold(body)} " in f" {fold(old)} "
        return path, f"{old}\n", "" if is_there else f"\n## {today} ({author})\n\n{body}\n"

    def write(self, title: str, body: str, author: str, today: date) -> Path:
        """Safe to repeat, as after a crash between the page and the index."""
        title, index = one_line(title), self.read_index()
        path, kept, added = self.addition(title, body, author, today)
        if added:
            write_atomically(path, kept + added)
        if all(self.directory / unquote(target) != path for _, target in _LINK.findall(index)):
            label = _MARKUP.sub(r"\\\g<0>", title)
            target = re.sub(r"[\s()%]", lambda match: f"%{ord(match[0]):02X}", path.name)
            start = f"{index.rstrip()}\n" if index.strip() else "# Wiki\n\n"
            write_atomically(self.index, f"{start}- [{label}]({target})\n")
        return path

    def _inside(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.directory.resolve())

    def _is_page(self, path: Path) -> bool:
        return "\0" not in str(path) and path != self.index and self._inside(path) and path.exists()

    def _read(self, path: Path) -> str:
        if not self._inside(path):
            raise Declined("page_outside", path=path)
        if not path.exists():
            return ""
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_PAGE_BYTES:
            raise Declined("page_unreadable", path=path)
        try:
            return decode(path.read_bytes())
        except UnicodeDecodeError:
            raise Declined("page_unreadable", path=path) from None


def slug(title: str) -> str:
    """Letters, digits and hyphens in any script, so a title cannot choose a path."""
    name = "-".join(re.findall(r"[^\W_]+", fold(title)))
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip("-")
    # The last three would be read by a CLI as instructions, on a file system that ignores case.
    reserved = ("", Path(INDEX).stem, "agents", "claude", "skill")
    return f"{name}-page".lstrip("-") if name in reserved else name
