import pytest


@pytest.fixture(scope="session")
def word2vec(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "vectors.txt"
    path.write_text("4 3\nvolcano 1 0 0\nspreadsheet 0 1 0\nIceland 0 0 1\nVolcano 9 9 9\n")
    return str(path)
