import pytest

from tests.support.clis import clean_environment


@pytest.fixture
def env(model, tmp_path):
    return clean_environment(tmp_path / "home") | model.configure(tmp_path / "home")


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def play(model):
    """Sets what the model does next; after that it says "Done"."""
    queue = []
    model.script = lambda request: queue.pop(0) if queue else "Done"

    def play(*steps):
        queue[:] = steps

    return play
