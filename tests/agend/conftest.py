import pytest
from structlog.testing import capture_logs

from tests.support.memory_fleet import MemoryFleet


@pytest.fixture
def crashes():
    """Whatever was logged with a traceback. A test that expects one clears this."""
    with capture_logs() as logs:
        yield logs
    assert [entry for entry in logs if entry.get("exc_info")] == []


@pytest.fixture
async def fleet(tmp_path, request, crashes):
    fleet = MemoryFleet(tmp_path, seed=request.node.name)
    yield fleet
    await fleet.app.supervisor.stop()
    fleet.db.close()
