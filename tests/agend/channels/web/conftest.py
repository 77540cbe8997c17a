import pytest

from tests.support.console import Console


@pytest.fixture
async def console(fleet):
    """On the started fleet. To begin with other settings, `fleet.configure` reloads them."""
    console = Console(fleet)
    await fleet.start()
    async with console.opened():
        yield console
