"""Every way of saving a table, for every reader of tables."""

import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pytest

from knowfuse import Graph, InputError, TaskData
from tests.files.readers import NAMES, READERS, table_for

pytestmark = pytest.mark.any_version


def text_of(table, delimiter=",", ending="\n"):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(table)
    return text.getvalue()


def saved(table, name="a.csv", encoding="utf-8", **dialect):
    return name, text_of(table, **dialect).encode(encoding)


def workbook(table):
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return "a.xlsx", content.getvalue()


def json_lines(table):
    return "a.json", "\n".join(json.dumps(dict(zip(table[0], row, strict=True))) for row in table[1:]).encode()


def headed(table, change):
    return [list(map(change, table[0])), *table[1:]]


FORMS = {
    "BOM": lambda table: saved(table, encoding="utf-8-sig"),
    "UTF-16": lambda table: saved(table, "a.tsv", "utf-16", delimiter="\t"),
    "GBK": lambda table: saved(table, encoding="gbk"),
    "GB18030": lambda table: saved(table, encoding="gb18030", ending="\r\n"),
    "CRLF": lambda table: saved(table, ending="\r\n"),
    "semicolons": lambda table: saved(table, delimiter=";"),
    "tabs": lambda table: saved(table, delimiter="\t"),
    "pipes": lambda table: saved(table, delimiter="|"),
    "headers in capitals": lambda table: saved(headed(table, str.upper)),
    "headers with spaces": lambda table: saved(headed(table, " {} ".format)),
    "other column order": lambda table: saved([row[::-1] for row in table]),
    "extra columns": lambda table: saved(
        [[at or "No.", *row, "" if at else "remarks"] for at, row in enumerate(table)]
    ),
    "empty rows": lambda table: saved([[], *table[:3], [""] * len(table[0]), [], *table[3:], []]),
    "title": lambda table: saved([["Exported in March"], [], *table]),
    "title in a padded row": lambda table: saved([["Exported in March", *[""] * (len(table[0]) - 1)], *table]),
    "gzip": lambda table: ("a.csv.gz", gzip.compress(saved(table)[1])),
    "xlsx": workbook,
    "xlsx with a title": lambda table: workbook([["Exported in March"], [], *table]),
    "JSON Lines named .json": json_lines,
    "decomposed accents": lambda table: ("a.csv", unicodedata.normalize("NFD", text_of(table)).encode()),
}
IN_CHINESE = ("GBK", "GB18030")
# Windows-1252 has no Chinese, which these files must have, and a character's parts are no prose.
WITHOUT_WESTERN = ("corpus", "structures")
WITH_PROSE = [name for name in READERS if name not in ("structures", "terms", "nodes")]


@pytest.fixture
def read(reader, tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        found, account = READERS[reader].read(tmp_path / name)
        if account:
            assert account["read"] == account["used"] + sum(account["skipped"].values())
            assert (account["used"], account["skipped"].keys()) == (len(NAMES), account["first_skipped"].keys())
        return found

    return read


@pytest.mark.parametrize(
    ("reader", "form"),
    [(reader, form) for reader in READERS for form in FORMS if reader != "terms" or form not in IN_CHINESE],
)
def test_it_reads_as_the_clean_file(reader, form, read):
    table = table_for(reader, chinese=form in IN_CHINESE)
    assert read(*FORMS[form](table)) == read(*saved(table, "clean.csv"))


@pytest.mark.parametrize(
    ("reader", "encoding"), [("terms", "gbk"), *((name, "cp1252") for name in READERS if name not in WITHOUT_WESTERN)]
)
def test_with_too_little_text_to_tell_the_encoding_it_asks(reader, encoding, read):
    with pytest.raises(InputError, match=r"a.csv, line \d: cannot tell the encoding .* --encoding"):
        read(*saved(table_for(reader, chinese=encoding == "gbk"), encoding=encoding))


@pytest.mark.parametrize("reader", READERS)
def test_chinese_headers_read_as_english_ones(reader, read):
    table = table_for(reader, chinese=True)
    assert read(*saved([READERS[reader].chinese_header.split(), *table[1:]])) == read(*saved(table))


@pytest.mark.parametrize("reader", WITH_PROSE)
def test_a_quoted_cell_keeps_both_of_its_lines(reader, read):
    table = table_for(reader)
    broken = read(*saved([[cell.replace("so; seen", "so;\r\nseen") for cell in row] for row in table]))
    assert repr(broken).replace("\\n", " ") == repr(read(*saved(table)))


@pytest.mark.parametrize("reader", WITH_PROSE)
@pytest.mark.parametrize("rows", [[2], [2, 5]], ids=["one", "two"])
def test_lone_quotes_in_a_tab_separated_file_are_characters(reader, read, rows):
    table = [
        [cell.replace("a sign", '"a sign') if at in rows else cell for cell in row]
        for at, row in enumerate(table_for(reader))
    ]
    assert read("a.tsv", "\n".join(map("\t".join, table)).encode()) == read(*saved(table))


@pytest.mark.parametrize("reader", [name for name in READERS if name not in ("classes", "corpus", "structures")])
@pytest.mark.parametrize("form", ["CRLF", "xlsx", "JSON Lines named .json"])
def test_cells_are_text(reader, form, read):
    found = repr(read(*FORMS[form](table_for(reader))))
    assert [name for name in ("NA", "null", "007", "1e5") if repr(name) not in found] == []


@pytest.mark.parametrize("reader", ["glossary", "attributes", "triples", "classes"])
def test_what_pandas_writes_reads_as_the_clean_file(reader, read):
    header, *rows = table = table_for(reader)
    split = json.dumps({"columns": header, "index": list(range(len(rows))), "data": rows})
    assert read("a.json", split.encode()) == read(*saved(table))
    assert read(*saved([range(len(header)), *rows])) == read(*saved(table))


@pytest.mark.parametrize("reader", ["glossary", "attributes", "triples", "classes"])
def test_a_second_header_in_chinese_is_no_row(reader, read):
    header, *rows = table = table_for(reader)
    assert read(*saved([header, READERS[reader].chinese_header.split(), *rows])) == read(*saved(table))


@pytest.mark.parametrize("reader", READERS)
def test_the_dashes_below_a_markdown_header_are_no_row(reader, read):
    header, *rows = table = table_for(reader)
    assert read(*saved([header, [":---"] * len(header), *rows], delimiter="|")) == read(*saved(table))


def test_a_row_of_totals_is_a_counted_skip_if_it_adds_up(tmp_path):
    def skipped(reader, *rows):
        (path := tmp_path / "a.csv").write_text(text_of(rows))
        return READERS[reader].read(path)[1]["skipped"]

    scores = [["text", "score"], ["good", "4.5"], ["bad", "0.25"], ["fair", "2"]]
    assert skipped("pairs", *scores, ["Total", "6.75"]) == {"row of totals": 1}
    assert skipped("pairs", *scores, ["Total", "3.5"]) == {}
    assert skipped("attributes", ["disease", "cases"], ["flu", 3], ["gout", 4], ["合计", 7]) == {"row of totals": 1}


def test_a_spreadsheets_errors_are_empty_and_its_formula_for_a_code_is_the_code(tmp_path):
    (path := tmp_path / "a.csv").write_text('entity,relation,value\n="007",is,spy\nflu,is,#VALUE!\ngout,is,\\N\n')
    graph, account = READERS["triples"].read(path)
    assert (graph, account["skipped"]) == ([("007", "is", "spy")], {"empty tail": 2})
    records, account = READERS["attributes"].read(path)
    assert (records, account["skipped"]) == ([("007", "is", "spy", "")], {"empty text": 2})


def test_labels_that_read_alike_are_one_class_and_others_stay_apart():
    labels = ["Yes", "yes", " yes ", "1", "1.0", 1, 1.0, "007", "7"]
    data = TaskData.load([{"text": f"row {at}", "label": label} for at, label in enumerate(labels)])
    assert data.summary()["train"]["labels"] == {"1": 4, "007": 1, "7": 1, "yes": 3}


def test_parts_in_several_cells_stay_together_and_a_named_column_is_no_part(tmp_path):
    (path := tmp_path / "a.csv").write_text("pinyin,字,部件\nchēng,称,禾,尔\n", encoding="utf-8")
    assert READERS["structures"].read(path)[0] == [("称", ("禾", "尔"))]


@pytest.mark.parametrize("header", ["", "source,target\n"])
def test_pairs_are_a_graph_once_their_relation_is_named(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"{header}big,large\nlarge,big\nbig,huge\n")
    with pytest.raises(InputError, match="--relation_name"):
        Graph.load(path)
    graph = Graph.load(path, relation_name="is like")
    assert graph.in_words(graph.triples) == [
        ("big", "is like", "huge"),
        ("big", "is like", "large"),
        ("large", "is like", "big"),
    ]


def test_rows_between_two_lone_quotes_are_not_lost_in_a_comma_separated_file(tmp_path):
    (path := tmp_path / "a.csv").write_text('term,definition\napnea,"a pause\ngout,joint pain\nnail,a spike of 2"\n')
    with pytest.raises(InputError, match="line 2: a quoted cell holds several rows"):
        READERS["glossary"].read(path)
    path.write_text('term,definition\napnea,"a pause\nshort, or long\nby day, or night"\n')
    assert len(READERS["glossary"].read(path)[0]) == 1


def test_a_value_that_could_head_a_corpus_is_no_header(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,kind,body\n1,text,这是\n2,image,那是\n", encoding="utf-8")
    with pytest.raises(InputError, match="--text_column"):
        READERS["corpus"].read(path)
    path.write_text("这是\n内容\n那是\n", encoding="utf-8")
    assert READERS["corpus"].read(path)[0] == ["这是", "内容", "那是"]
