import pickle
import tracemalloc
from random import Random

import psutil

from knowfuse import Corpus
from knowfuse.methods.structure.packing import HoldOut, pack


def documents(count):
    return (f"第{number}篇" + "文字" * 100 for number in range(count))


def test_nothing_is_lost_and_no_copy_of_a_held_out_document_is_trained_on(tmp_path):
    texts = Random(0).choices(list(documents(300)), k=900)
    text = pack(texts, HoldOut(0.3, 5000, seed=1), tmp_path)
    trained = text.read(0, len(text)).splitlines()
    assert set(trained) | set(text.held_out) == set(texts) and not set(trained) & set(text.held_out)
    assert 4700 < sum(map(len, text.held_out)) <= 5000
    assert text.counts["篇"] == len(trained)
    assert pack(texts[::-1], HoldOut(0.3, 5000, seed=1), tmp_path).held_out == text.held_out
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_the_corpus(tmp_path):
    def peak(count):
        (path := tmp_path / "corpus.txt").write_text("\n".join(documents(count)), encoding="utf-8")
        tracemalloc.start()
        text = pack(Corpus.load(path, corpus_encoding="utf-8"), HoldOut(0.05, 20_000, seed=0), tmp_path)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(text) > 190 * count
        return used

    # The larger one's text is 8 MB as Python strings, and twice that when packed.
    assert peak(20_000) < peak(3_000) + 1e6


def test_reading_goes_round_and_a_worker_gets_the_same_text(tmp_path):
    text = pack(["广州𠀀", "穗"], HoldOut(0, 0, 0), tmp_path)
    for each in (text, pickle.loads(pickle.dumps(text))):
        assert [each.read(*span) for span in [(0, 99), (4, 4), (8, 2)]] == ["广州𠀀\n穗\n", "穗\n广州", "𠀀\n"]


def test_what_was_read_does_not_stay_in_the_processs_memory(tmp_path):
    text = pack(["穗" * 1999] * 5000, HoldOut(0, 0, 0), tmp_path)
    before = psutil.Process().memory_info().rss
    assert sum(len(text.read(start, 100)) for start in range(0, len(text), 1000)) == len(text) // 10
    # The file has 40 MB.
    assert psutil.Process().memory_info().rss < before + 10e6
