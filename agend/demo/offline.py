"""A temporary home in which the CLIs reach only a scripted model."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from adapters.scripted.server import ScriptedModel
from agend.home import Home
from memory.files import write_atomically

_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n"


@contextmanager
def offline_home(*, keeps_requests: bool = True) -> Iterator[tuple[Home, ScriptedModel]]:
    with (
        tempfile.TemporaryDirectory(prefix="agend-demo-") as folder,
        ScriptedModel(keeps_requests=keeps_requests) as model,
    ):
        root = Path(folder).resolve()
        write_atomically(root / ".gitconfig", _GIT_CONFIG)
        # None of the person's logins, settings, proxies or CLIs: only the bundled ones.
        with environment_of(model.configure(root) | {"PATH": os.defpath, "LANG": "C.UTF-8"}):
            yield Home(root / "agend"), model


@contextmanager
def environment_of(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def git(*arguments: str | Path) -> None:
    """Without Git a demo still runs, and shows less."""
    with suppress(FileNotFoundError):
        subprocess.run(["git", *arguments], capture_output=True)
