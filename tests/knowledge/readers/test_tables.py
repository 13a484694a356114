"""Every table format, and every way of saving one, gives the records of the clean file."""

import csv
import gzip
import json
from random import Random

import datasets
import openpyxl
import pandas as pd
import pytest

from knowfuse import Attribute, InputError, Lexicon, Sense
from tests.samples import GLOSSARY, write_csv

EXPECTED = [Attribute(row["term"], "definition", row["definition"]) for row in GLOSSARY]
FRAME = pd.DataFrame(GLOSSARY)
CHINESE = [{"词": "苹果", "释义": "一种常见的水果"}, {"词": "CT", "释义": "电子计算机断层扫描"}]


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1))


WRITERS = {
    "comma.csv": lambda path: write_csv(path, GLOSSARY),
    "semicolon.csv": lambda path: write_csv(path, GLOSSARY, delimiter=";"),
    "pipe.txt": lambda path: write_csv(path, GLOSSARY, delimiter="|"),
    "tab.tsv": lambda path: write_csv(path, GLOSSARY, delimiter="\t"),
    "quoted.csv": lambda path: write_csv(path, GLOSSARY, quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "bom.csv": lambda path: write_csv(path, GLOSSARY, "utf-8-sig"),
    "utf16.txt": lambda path: write_csv(path, GLOSSARY, "utf-16", delimiter="\t"),
    "capitals.CSV": lambda path: write_csv(path, GLOSSARY),
    "packed.csv.gz": lambda path: FRAME.to_csv(path, index=True),
    "book.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "table.parquet": lambda path: FRAME.to_parquet(path),
    "array.json": lambda path: write_json(path, GLOSSARY),
    "wrapped.json": lambda path: write_json(path, {"version": 2, "terms": GLOSSARY}),
    "mapping.json": lambda path: write_json(path, {row["term"]: row["definition"] for row in GLOSSARY}),
    "columns.json": lambda path: FRAME.to_json(path),
    "lines.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_records(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert Lexicon.load(tmp_path / name).records == EXPECTED


@pytest.mark.parametrize(
    "source",
    [GLOSSARY, FRAME, FRAME.set_index("term"), datasets.Dataset.from_list(GLOSSARY).with_format("numpy"), EXPECTED],
    ids=["dicts", "frame", "indexed frame", "dataset", "records"],
)
def test_tables_in_memory_give_the_same_records(source):
    assert Lexicon.load(source).records == EXPECTED


def test_missing_values_and_class_labels_are_read_as_the_user_sees_them():
    frame = pd.DataFrame({"disease": ["flu", "gout"], "days": [7, None], "sign": [pd.NA, "toe"]})
    assert Lexicon.load(frame).records == [Attribute("flu", "days", "7"), Attribute("gout", "sign", "toe")]
    dataset = datasets.Dataset.from_list([{"entity": "flu", "category": "sign", "text": "fever"}])
    assert Lexicon.load(dataset.class_encode_column("category")).records == [Attribute("flu", "sign", "fever")]


@pytest.mark.parametrize("encoding", ["gbk", "gb18030", "utf-16", "utf-8"])
def test_chinese_encodings_are_recognised(tmp_path, encoding):
    assert Lexicon.load(write_csv(tmp_path / "词表.csv", CHINESE, encoding)).records == Lexicon.load(CHINESE).records


@pytest.mark.parametrize("last", ["a tube", 'a tube of 2"'])
def test_lone_quotes_in_a_tab_separated_file_swallow_no_rows(tmp_path, last):
    (tmp_path / "a.tsv").write_text(f'term\tdefinition\ngout\t"a sore toe\nflu\tfever\nstent\t{last}\n')
    assert [record.text for record in Lexicon.load(tmp_path / "a.tsv").records] == ['"a sore toe', "fever", last]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_cell_may_hold_line_breaks(tmp_path, delimiter):
    path = write_csv(
        tmp_path / "a.txt", [{"term": "gout", "definition": "a sore\ntoe"}, *GLOSSARY], delimiter=delimiter
    )
    assert Lexicon.load(path).records == [Attribute("gout", "definition", "a sore toe"), *EXPECTED]


def test_json_keeps_numbers_repeated_keys_and_nested_senses(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('{"bat": "a club", "bat": "an animal", "lakh": 1e5}')
    assert [record.text for record in Lexicon.load(path).records] == ["a club", "an animal", "1e5"]
    write_json(
        path, [{"word": "bat", "senses": [{"gloss": "a club", "examples": ["a bat", "my bat"]}, {"gloss": "x"}]}]
    )
    assert Lexicon.load(path).records == [
        Sense("bat", "a club", "a bat"),
        Sense("bat", "a club", "my bat"),
        Sense("bat", "x"),
    ]
    write_json(path, {"gout": {"sign": "toe", "drug": "colchicine"}})
    assert Lexicon.load(path).records == [Attribute("gout", "sign", "toe"), Attribute("gout", "drug", "colchicine")]
    write_json(path, {"flu": {"signs": ["fever", "cough"]}, "感冒": {"signs": ["发热", "咳嗽"]}})
    assert [record.text for record in Lexicon.load(path).records] == ["fever; cough", "发热、咳嗽"]


def test_a_workbook_with_merged_cells_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Glossary"], ["term", "definition"], ["bat", "a club"], [None, "an animal"], [7, "a number"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.create_sheet("Notes").append(["draft"])
    book.save(tmp_path / "a.xlsx")
    assert Lexicon.load(tmp_path / "a.xlsx").sources[0]["ignored_sheets"] == ["Notes"]
    book.copy_worksheet(book.active)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="--sheet: Sheet, Notes, Sheet Copy"):
        Lexicon.load(tmp_path / "a.xlsx")
    assert [record.entity for record in Lexicon.load(tmp_path / "a.xlsx", sheet="Sheet").records] == ["bat", "bat", "7"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "a.csv: the file is empty"),
        ("a.csv", b"\xef\xbb\xbf\r\n", "a.csv: .*empty"),
        ("a.csv", b'term,definition\nflu,fever\ngout,"a toe\nbat,club\n', "a.csv, line 3: .*close each quote"),
        ("a.csv.gz", gzip.compress(b"term,definition\nflu,fever\n", mtime=0)[:-6], "cannot be read"),
        ("a.jsonl", b'{"term": "a", "definition": "b"}\n{"term": "c", "defin', "a.jsonl, line 2: not valid JSON"),
        ("a.json", b"[1, 2]", "item 1: expected an object"),
        ("a.json", b"[]", "empty"),
        ("a.xlsx", b"term,definition", "not a readable workbook"),
        ("a.parquet", b"term,definition", "not a readable Parquet file"),
        ("a.pdf", b"%PDF", "--file_format"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Lexicon.load(tmp_path / name)


@pytest.mark.parametrize("name", ["comma.csv", "tab.tsv", "array.json", "mapping.json", "columns.json"])
def test_a_damaged_file_gives_records_or_our_own_error(tmp_path, name):
    path, random = tmp_path / name, Random(0)
    WRITERS[name](path)
    whole, outcomes = path.read_bytes(), set()
    for _ in range(150):
        start = random.randrange(len(whole))
        path.write_bytes(
            whole[:start] + bytes([random.choice(b'\t\n",;[]{}\0x')]) + whole[start + random.randrange(60) :]
        )
        try:
            outcomes.add(Lexicon.load(path).shape)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"attributes", "refused"}
