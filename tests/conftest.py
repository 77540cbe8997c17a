import pytest
from hypothesis import settings

from memory.db import Database
from tests.support.endpoint import FakeEndpoint
from tests.support.model import ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
    database = Database(tmp_path / "state.db")
    yield database
    database.close()
