import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from knowfuse import InputError
from knowfuse.vectors import Constraints, Vectors, refine

ODD_WORDS = [
    "hay fever",
    "route 66",
    "66",
    "a_b",
    " ",
    "no\u00a0break",
    "高血压",
    "حمى",
    "बुखार",
    "🙂",
    '"',
    "nan",
    "#",
    "a\u2028b",
    "Hay",
]
CLEAN = "the 0.5 -1\ncafé 1e-3 2\n高 3 4\n"


def odd_vectors():
    return Vectors.load(dict(zip(ODD_WORDS, np.random.default_rng(0).normal(size=(len(ODD_WORDS), 3)), strict=True)))


def read(content, name="vectors.txt", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Vectors.load(name, **options)


@pytest.mark.parametrize(
    ("name", "asked", "found"),
    [
        ("a.txt", None, "word2vec"),
        ("a.6B.50d.txt", "glove", "glove"),
        ("a.vec.gz", None, "word2vec"),
        ("a.bin", None, "binary"),
        ("a.bin.bz2", None, "binary"),
        ("a.txt", "binary", "binary"),
        ("a.bin", "word2vec", "word2vec"),
        ("new/a.safetensors", None, "safetensors"),
        ("model-v1.2", None, "sentence_transformers"),
    ],
)
def test_words_in_any_script_survive_a_round_trip(name, asked, found):
    (given := odd_vectors()).save(name, asked)
    loaded = Vectors.load(name)
    assert (loaded.keys, loaded.file_format) == (ODD_WORDS, found)
    assert np.array_equal(loaded.matrix, given.matrix)
    assert not list(Path().rglob(".*"))


@pytest.mark.parametrize("file_format", ["word2vec", "glove", "binary"])
def test_gensim_reads_what_we_write(file_format):
    (given := odd_vectors()).save("out.txt", file_format)
    theirs = KeyedVectors.load_word2vec_format(
        "out.txt", binary=file_format == "binary", no_header=file_format == "glove"
    )
    assert theirs.index_to_key == [word.replace(" ", "␣") for word in ODD_WORDS]
    assert np.array_equal(theirs.vectors, given.matrix)


@pytest.mark.parametrize(
    "content",
    [
        "3 2\n" + CLEAN,
        "\ufeff3 2 \r\n" + CLEAN.replace("\n", " \r\n"),
        "\n" + CLEAN.replace("\n", "\n\n").strip(),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  "),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN + "the 9 9\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(content):
    vectors = read(content)
    assert vectors.keys == ["the", "café", "高"]
    np.testing.assert_allclose(vectors.matrix, [[0.5, -1], [0.001, 2], [3, 4]])


def test_chinese_in_gbk_is_found_after_many_english_rows():
    chinese = ["高血压", "糖尿病", "发烧", "咳嗽", "头痛", "我们", "中国"]
    rows = "".join(f"{word} 0.125 0.25\n" for word in [*(f"w{at}" for at in range(9000)), *chinese])
    assert read(rows.encode("gbk")).keys[9000:] == chinese


@pytest.mark.parametrize("file_format", ["word2vec", "binary"])
def test_a_rare_word_that_was_cut_inside_a_character_is_skipped(file_format):
    Vectors.load({f"高血压{at}": [0.5, 1] for at in range(40)}).save("whole.txt", file_format)
    cut = Path("whole.txt").read_bytes().replace("压17".encode(), "压".encode()[:2])
    vectors = read(cut)
    assert (len(vectors), "高血压18" in vectors, vectors.skips.counts) == (39, True, {"word cannot be decoded": 1})
    with pytest.raises(InputError, match="name the encoding with --vectors_encoding"):
        read(cut, vectors_encoding="ascii")


def test_other_tools_words_with_spaces_are_read():
    assert read("a 1 2\nnew york 3 4\n. . . 5 6\nroute 66\t7 8\n").keys == ["a", "new york", ". . .", "route 66"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "short 1\n", "line 4: ends in 1 numbers where a vector has 2"),
        (CLEAN + "long 1 2 3\n", "line 4: ends in 3 numbers where a vector has 2.*put a tab after it"),
        (CLEAN + "new york 1\n", "line 4: ends in 1 numbers"),
        ("short 1\n" + CLEAN, "line 1: ends in 1 numbers where a vector has 2"),
        ("3 5\n" + CLEAN, "line 2: ends in 2 numbers where a vector has 5"),
        (CLEAN + "odd 1,5 2\n", "line 4: ends in 1 numbers"),
        (CLEAN + "lost nan 2\n", "line 4: the vector of 'lost' has a value that is no finite number"),
        (CLEAN + "huge 1e99 2\n", "line 4: .* no finite number"),
        ("4 2\n" + CLEAN, "promises 4 rows, and it has 3"),
        ("2 2\n" + CLEAN, "promises 2 rows, and it has 3"),
        ("\n", "is empty"),
        ("word,synonym\nbig,large\n", "line 1: expected a word and then its numbers"),
        (b"2 2\na \0\0\0\0\0\0\0\0b \0\0", "cannot be read|cut off"),
        (b"PK\3\4", "zip archive"),
        ((793712314).to_bytes(4, "little"), "fastText model"),
    ],
)
def test_a_broken_file_is_an_error_with_its_line(content, cause):
    with pytest.raises(InputError, match=f"^vectors.txt.*({cause})"):
        read(content)


def test_an_archive_that_was_cut_off_is_an_error():
    with pytest.raises(InputError, match=r"a\.txt\.gz: cannot be read"):
        read(gzip.compress(CLEAN.encode())[:-9], "a.txt.gz")


def test_gensims_pickle_is_loaded_only_when_trusted():
    (keyed := KeyedVectors(2)).add_vectors(["a", "b c"], [[1, 2], [3, 4]])
    keyed.save("words.kv")
    with pytest.raises(InputError, match="--trust_pickle"):
        Vectors.load("words.kv")
    assert Vectors.load("words.kv", trust_pickle=True)["b c"].tolist() == Vectors.load(keyed)["b c"].tolist() == [3, 4]


def test_nothing_is_replaced_and_no_word_is_changed_to_fit():
    given = read(CLEAN)
    with pytest.raises(InputError, match="exists already"):
        given.save("vectors.txt")
    with pytest.raises(InputError, match=r"cannot hold the word 'a\\nb'; write a \.safetensors"):
        Vectors.load({"a\nb": [1]}).save("out.txt")
    assert [file.read_text() for file in Path().iterdir()] == [CLEAN]


def test_the_report_goes_with_the_vectors_until_they_change():
    refine(read(CLEAN), Constraints.load(synonyms=[("the", "高")])).save("a.txt")
    assert Path("a.txt").read_text().startswith("the ")
    Vectors.load("a.txt").save("b.safetensors")
    report = json.loads(Path("b.safetensors.report.json").read_bytes())
    assert [(step["method"], step["vectors"]) for step in report["history"]] == [("attract_repel", ["vectors.txt"])]
    assert report["knowledge"]["trained"]["synonyms"] == 1
    assert read(CLEAN, "a.txt").report == {"history": report["history"]}
    Path("b.safetensors.report.json").write_text(json.dumps(report | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        Vectors.load("b.safetensors")


def test_a_word_is_found_as_written_or_else_in_another_case():
    vectors = Vectors.load({"Apple": [1], "apple": [2], "New_York": [3], "APPLE": [4], "ENTITY/A": [5]})
    assert vectors.rows_of(["apple", "aPPle", "new york", "pear", "entity/a"]).tolist() == [1, 0, 2, -1, -1]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Hay  fever, or FEVER?", ["hay fever", "fever"]),
        ("New York", ["new_york"]),
        ("hay feverish", ["hay"]),
        ("他有高血压和血", ["高血压", "血"]),
        ("an e-mail. बुखार", ["e-mail", "बुखार"]),
        ("ENTITY/HP:1", ["ENTITY/HP:1"]),
        ("ENTITY/HP:12 fever", ["fever"]),
    ],
)
def test_sentence_transformers_averages_the_words_of_a_text(text, found):
    from sentence_transformers import SentenceTransformer

    keys = [
        "hay",
        "fever",
        "hay fever",
        "高血压",
        "血",
        "e-mail",
        "mail",
        "बुखार",
        ",",
        "<UNK>",
        "new_york",
        "hay_fever",
        "ENTITY/HP:1",
    ]
    Vectors(keys, np.eye(len(keys), dtype=np.float32)).save("model")
    mean = SentenceTransformer("model", device="cpu").encode(text)
    assert {keys[at] for at in mean.nonzero()[0]} == set(found)
    assert len(set(mean[mean > 0])) == 1
