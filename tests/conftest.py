import gc

import pytest
from hypothesis import settings

from tests.support.database import new_database
from tests.support.endpoint import FakeEndpoint
from tests.support.model import ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so the collector need never search it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    """The long tests go first, so that no core is idle while the last of them ends."""
    folders = ("tests/e2e/", "tests/adapters/", "tests/agend/setup/")
    items.sort(key=lambda item: [not item.nodeid.startswith(folder) for folder in folders])


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server


@pytest.fixture
def db(tmp_path):
    database = new_database(tmp_path / "state.db")
    yield database
    database.close()
