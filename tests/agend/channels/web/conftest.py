from functools import partial

import jinja2
import pytest

from agend.channels.web import drawing
from tests.support.console import Console


@pytest.fixture(autouse=True)
def templates_compiled_once(monkeypatch, tmp_path_factory):
    cache = jinja2.FileSystemBytecodeCache(tmp_path_factory.getbasetemp())
    monkeypatch.setattr(drawing, "Environment", partial(jinja2.Environment, bytecode_cache=cache))


@pytest.fixture
async def console(fleet):
    """On the started fleet. To begin with other settings, `fleet.configure` reloads them."""
    console = Console(fleet)
    await fleet.start()
    async with console.opened():
        yield console
