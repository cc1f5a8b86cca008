import pytest

from tercet.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, checks its status, and gives its two streams."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        found, streams = main([str(word) for word in words]), capsys.readouterr()
        assert found == status, streams.err
        return streams

    return run
