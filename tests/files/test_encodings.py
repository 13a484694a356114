"""A file is read as the text that was saved, or refused with the first line in doubt."""

import re
from pathlib import Path

import pytest

from knowfuse import Corpus, InputError, Lexicon, TaskData
from knowfuse.vectors import Vectors
from tests.commands.running import json_output, refusal

CASES = Path(__file__).parents[1] / "cases" / "encodings"
ENGLISH = "".join(
    f"item {at},This is the file that the program could not open when it was started\n" for at in range(20)
)


@pytest.mark.parametrize(
    ("name", "term"), [("cp1250.csv", "świąd"), ("cp1251.csv", "подагра")], ids=["Polish", "Russian"]
)
def test_other_alphabets_are_read(capsys, name, term):
    assert term in [each["entity"] for each in json_output(capsys, "inspect", CASES / name)["examples"]]


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("cp949", [("통풍", "엄지발가락이 붓고 뜨겁다."), ("무호흡", "잠자는 동안 호흡이 멈춘다.")]),
        ("cp932", [("痛風", "足の親指が腫れて熱くなる。"), ("無呼吸", "睡眠中に呼吸が止まること。")]),
        ("big5", [("蘋果", "一種常見的水果"), ("斷層", "電子計算機的掃描")]),
        ("cp1253", [("άπνοια", "Διακοπή της αναπνοής στον ύπνο."), ("γρίπη", "Πυρετός και βήχας.")]),
    ],
)
def test_legacy_encodings_are_read(tmp_path, encoding, rows):
    text = "term\tdefinition\n" + "".join(f"{term}\t{definition}\n" for term, definition in rows)
    (path := tmp_path / "a.tsv").write_bytes(text.encode(encoding))
    assert [(record.entity, record.text) for record in Lexicon.load(path).records] == rows


@pytest.mark.parametrize(
    ("name", "shown", "encoding", "term"),
    [
        ("gbk_english.csv", "line 2", "gbk", "痛风"),
        ("big5_english.csv", "line 2", "big5", "痛風"),
        ("gbk_quotes.csv", r"line 2: .*'Crohn\\xa1\\xafs disease", "gbk", "Crohn’s disease"),
    ],
)
def test_a_file_that_is_nearly_all_english_is_refused_until_its_encoding_is_named(capfd, name, shown, encoding, term):
    assert re.search(f"{name}, {shown}.* --encoding", refusal(capfd, "inspect", CASES / name))
    assert json_output(capfd, "inspect", CASES / name, "--encoding", encoding)["examples"][0]["entity"] == term


def test_confidence_in_the_english_of_a_file_says_nothing_about_its_other_letters(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(f"term,definition\n{ENGLISH}świąd,Swędzenie skóry\n".encode("cp1250"))
    with pytest.raises(InputError, match="line 22: cannot tell the encoding"):
        Lexicon.load(path)


def test_a_stray_byte_is_shown_and_garbles_nothing(tmp_path):
    with pytest.raises(InputError, match=r"line 4: cannot tell the encoding of 'caf\\xe9 spot.* --encoding"):
        Lexicon.load(CASES / "utf8_one_bad_byte.csv")
    with pytest.raises(InputError, match="line 4: not utf-8 text"):
        Lexicon.load(CASES / "utf8_one_bad_byte.csv", encoding="utf-8")
    polish = "dna,Nie można otworzyć pliku podczas uruchamiania programu\n" * 20
    (path := tmp_path / "a.csv").write_bytes(f"term,definition\n{polish}".encode() + b"caf\xe9,spot\n")
    with pytest.raises(InputError, match="line 22: cannot tell the encoding"):
        Lexicon.load(path)


def test_tasks_corpora_and_vectors_name_their_own_flags(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(f"label,text\n{ENGLISH}gout,痛风\n".encode("gbk"))
    with pytest.raises(InputError, match=r"line 22: .* --encoding"):
        TaskData.load(path)
    with pytest.raises(InputError, match=r"line 22: .* --corpus_encoding"):
        list(Corpus.load(path))
    assert list(Corpus.load(path, corpus_encoding="gbk"))[-1] == "痛风"
    (path := tmp_path / "a.txt").write_bytes("tea 0.1 0.2\nnaïve 0.3 0.4\n".encode("mac_roman"))
    with pytest.raises(InputError, match=r"line 2: .* --vectors_encoding"):
        Vectors.load(path)
    assert Vectors.load(path, vectors_encoding="mac_roman").keys == ["tea", "naïve"]


def test_a_corpus_that_starts_as_ascii_goes_on_as_utf8(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(f"{ENGLISH * 800}痛风\n".encode())
    assert list(Corpus.load(path))[-1] == "痛风"
