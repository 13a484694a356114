import pytest

from tests.vectors import samples


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def words():
    return samples.word_vectors()


@pytest.fixture(scope="session")
def entities():
    from knowfuse.vectors import embed

    return embed(samples.knowledge(), size=12, epochs=15, probe_fraction=0)
