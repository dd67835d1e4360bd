import os
from pathlib import Path

import planting
import pytest
import toy
from typer.testing import CliRunner

from spacy_hucrf.cli import app
from spacy_hucrf.kernels import _vector


@pytest.fixture(scope="session", autouse=True)
def _children_lack_torch():
    """No command that a test starts needs it, and spaCy would import it in each, for seconds."""
    with pytest.MonkeyPatch.context() as patch:
        folder = Path(__file__).parent / "support" / "without_torch"
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def trained():
    """A pipeline that finds the toy language's entities. Tests must not change it."""
    return toy.train(toy.blank())


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    return planting.plant(tmp_path_factory.mktemp("planted"))


@pytest.fixture(params=_vector.instruction_sets())
def instruction_set(request):
    _vector.use_instruction_set(request.param)
    yield request.param
    _vector.use_instruction_set(_vector.instruction_sets()[-1])


@pytest.fixture(scope="session")
def hucrf():
    """Runs a verb in this process, checks its exit code, and returns what it printed."""

    def invoke(*arguments, exit_code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return invoke


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def saved_toy(tmp_path_factory):
    toy.train(toy.blank(), epochs=15).to_disk(path := tmp_path_factory.mktemp("toy"))
    return path


@pytest.fixture
def model(saved_toy, scratch):
    """The folder of a trained toy pipeline, for a test that runs in an empty folder."""
    return saved_toy
