import pytest

from symcrab.api.batch import Batch
from tests.support.sweeps import oscillator


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def spring():
    return oscillator()


@pytest.fixture
def batches(monkeypatch):
    """The variations of each batch that this process runs."""
    seen, run = [], Batch.run

    def recorded(self, variations, workers=None):
        seen.append(variations)
        return run(self, variations, workers)

    monkeypatch.setattr(Batch, "run", recorded)
    return seen
