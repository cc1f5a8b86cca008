import pytest

import tercet


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tercet.read(path, **options)

    return read
