import bz2
import gzip
import json
import lzma

import pandas
import pyarrow
import pytest

from knowfuse import Corpus, InputError
from tests.samples import shared_file, write_csv, write_jsonl

TEXTS = ["广州简称穗，是大湾区的中心城市。", '患者主诉"头痛"三天, 伴有恶心和呕吐', "龘字很少见，这是一个测试的句子"]
RECORDS = [{"id": str(number), "Text": text} for number, text in enumerate(TEXTS)]
PLAIN = "\n".join(TEXTS)


def read(path, content, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    corpus = Corpus.load(path, **options)
    return list(corpus), corpus.summary()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n\r\n", "\r"])
def test_text_in_any_encoding(tmp_path, encoding, line_end):
    texts, summary = read(tmp_path / "a.txt", line_end.join(TEXTS).encode(encoding))
    assert (texts, summary["read"]) == (TEXTS, 3)


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pyarrow.compress(content, "zstd", asbytes=True)),
    ],
)
def test_compressed_files_and_cut_off_ones(tmp_path, suffix, compress):
    content = compress("".join(json.dumps(record) + "\n" for record in RECORDS).encode())
    assert read(tmp_path / f"a.jsonl.{suffix}", content)[0] == TEXTS
    with pytest.raises(InputError, match=f"a.jsonl.{suffix}: cannot be read"):
        read(tmp_path / f"a.jsonl.{suffix}", content[:-12])


def test_records_in_every_format(tmp_path):
    pandas.DataFrame(RECORDS).to_parquet(tmp_path / "a.parquet")
    squad = {
        "version": "1",
        "data": [
            {"title": "题", "paragraphs": [{"context": text, "qas": [{"answers": [{"text": "穗"}]}]} for text in TEXTS]}
        ],
    }
    for name, value in {"list": RECORDS, "strings": TEXTS, "squad": squad}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(value, indent=1))
    files = [
        write_jsonl(tmp_path / "a.jsonl", RECORDS),
        write_jsonl(tmp_path / "lines.json", RECORDS),
        write_csv(tmp_path / "a.csv", RECORDS, "utf-8-sig", delimiter=";"),
        *(tmp_path / name for name in ("a.parquet", "list.json", "strings.json", "squad.json")),
    ]
    for source in [*files, RECORDS, TEXTS, iter(TEXTS), pandas.DataFrame(RECORDS)]:
        assert list(Corpus.load(source)) == TEXTS, source


def test_the_published_passages_are_read_as_they_are():
    texts = list(Corpus.load(shared_file("cmrc2018/cmrc2018_trial.json")))
    assert len(texts) == 256 and min(map(len, texts)) > 100


def test_a_folder_is_read_in_order_and_names_what_it_leaves_out(tmp_path):
    for name, text in {
        "b/wiki_00": TEXTS[2],
        "a[1].txt": "\n".join(TEXTS[:2]),
        "README.md": "说明",
        "empty.txt": "",
        ".git/x": "藏",
        "c.docx": "文",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    corpus = Corpus.load(tmp_path)
    assert (list(corpus), corpus.summary()["ignored_files"]) == (TEXTS, ["README.md", "c.docx"])


def test_bad_rows_are_counted_with_their_lines(tmp_path):
    lines = [
        json.dumps(RECORDS[0]).encode(),
        b'{"Text": "cut',
        b'{"Text": null}',
        b'{"Text": "\xff"}',
        b"",
        b'{"id": "1"}',
    ]
    texts, summary = read(tmp_path / "a.jsonl", b"\n".join(lines), corpus_encoding="utf-8")
    assert texts == TEXTS[:1]
    assert summary["first_skipped"] == {
        "not valid JSON": ["a.jsonl, line 2"],
        "no text": ["a.jsonl, line 3", "a.jsonl, line 6"],
        "bytes of another encoding": ["a.jsonl, line 4"],
    }


def test_a_stray_byte_costs_its_line_or_is_refused_and_never_garbles_the_file(tmp_path):
    def damaged(encoding):
        return (PLAIN + "\n").encode(encoding) * 50 + b"\xff\xff \n" + PLAIN.encode(encoding)

    for encoding in ("utf-8", "gb18030"):
        with pytest.raises(InputError, match=r"line \d+: cannot tell the encoding .* --corpus_encoding"):
            read(tmp_path / "a.txt", damaged(encoding))
        texts, summary = read(tmp_path / "a.txt", damaged(encoding), corpus_encoding=encoding)
        assert (texts, summary["skipped"]) == (TEXTS * 51, {"bytes of another encoding": 1})
    with pytest.raises(InputError, match="most of its rows cannot be decoded; name its encoding"):
        read(tmp_path / "a.txt", damaged("gb18030"), corpus_encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", 'id\ttext\n1\t"第一段。\n第二段。"\n2\t水\n', ["第一段。 第二段。", "水"]),
        ("a.tsv", 'label\ttext_a\n1\t"好\n0\t差"\n1\t"好"极了\n', ['"好', '差"', '"好"极了']),
        ("a.csv", "\ntext\n甲;乙\n丙,丁\n\n", ["甲;乙", "丙,丁"]),
        ("a.csv", "第一行\n第二行\n", ["第一行", "第二行"]),
        ("wiki_00", '{"id": "1", "text": "\\u6c34"}\n', ["水"]),
    ],
)
def test_files_as_programs_write_them(tmp_path, name, content, expected):
    assert read(tmp_path / name, content)[0] == expected


def test_an_unclosed_quote_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r"a.csv, line 3: .*close each quote"):
        read(tmp_path / "a.csv", 'id,text\n1,头痛\n2,"恶心\n3,呕吐\n')


def test_a_file_of_an_unknown_kind_needs_its_format(tmp_path):
    with pytest.raises(InputError, match="--corpus_format"):
        read(tmp_path / "corpus.zh", PLAIN)
    assert read(tmp_path / "corpus.zh", PLAIN, corpus_format="txt")[0] == TEXTS


def test_the_sample_for_the_encoding_may_end_inside_a_character(tmp_path):
    for padding in ("", "a", "ab"):
        texts, summary = read(tmp_path / "a.txt", padding + (PLAIN + "\n") * 9000)
        assert (texts[-3:], summary["skipped"]) == (TEXTS, {})


def test_a_book_on_one_line_is_read_in_pieces_and_whole(tmp_path):
    texts, _ = read(tmp_path / "a.txt", TEXTS[0] * 10_000)
    assert len(texts) > 1 and "".join(texts) == TEXTS[0] * 10_000


def test_the_text_column_is_asked_for_where_it_is_unclear(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"问": "何", "答": text} for text in TEXTS])
    with pytest.raises(InputError, match=r"a.jsonl, line 1: no column 'text'.*--text_column, one of: 问, 答"):
        list(Corpus.load(path))
    assert list(Corpus.load(path, text_column="答")) == TEXTS
    assert list(Corpus.load(path, text_column="问， 答"))[:3] == ["何", TEXTS[0], "何"]
    with pytest.raises(InputError, match="no column '谁'"):
        list(Corpus.load(path, text_column="问,谁"))


def test_an_endless_stream_stops_at_the_limit():
    assert len(list(Corpus.load(iter(lambda: "十个字" * 4, None), max_corpus_characters=100))) == 9


@pytest.mark.parametrize("source", ["corpus", "data/病历.txt", ["data/病历.txt"], "/no/such"])
def test_a_mistyped_path_is_neither_a_text_nor_a_data_set(source):
    with pytest.raises(InputError, match="no such file or folder; a Hub"):
        Corpus.load(source)


def test_the_dashes_of_a_markdown_table_are_no_text(tmp_path):
    table = "|id|text|\n|:-:|---|\n" + "".join(f"|{at}|{text}|\n" for at, text in enumerate(TEXTS))
    assert read(tmp_path / "a.csv", table)[0] == TEXTS
    assert read(tmp_path / "a.md", table)[0] == [line for line in table.splitlines() if "---" not in line]
