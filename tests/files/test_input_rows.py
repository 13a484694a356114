"""A line that is no proper row stops no other, and keeps its text."""

import pytest

from knowfuse.knowledge.options import FileOptions
from knowfuse.knowledge.output_rows import joined
from knowfuse.knowledge.queries import read_queries


def outputs(path, text):
    path.write_text(text)
    rows = [row for row, _ in read_queries(path, [("text",)], FileOptions())]
    return joined(rows, [{"error": row.error} if row.error else {} for row in rows])


@pytest.mark.parametrize(
    ("name", "form", "bad"),
    [
        ("a.csv", "id,text\n1,toe\n{}\n3,mud\n", '2,"quoted" then more'),
        ("a.csv", "id,text\n1,toe\n{}\n3,mud\n", '2,"never closed'),
        ("a.csv", 'id,text\n1,toe\n{}\n3,"mud"\n', '2,"never closed'),
        ("a.csv", "id,text\n1,toe\n{}\n3,mud\n", "2,fever, cough"),
        ("a.csv", "text\ntoe\n{}\nmud\n", "fever, cough"),
        ("a.csv", "id,text,ward\n1,toe,a\n2,mud,b\n{}", "3,fev"),
        ("a.txt", "toe\n{}\nmud\n", "fever\tcough"),
        ("a.jsonl", '{{"text": "toe"}}\n{}\n{{"text": "mud"}}\n', '{"text": "cut'),
    ],
)
def test_a_bad_line_gets_an_error_and_keeps_its_text(tmp_path, name, form, bad):
    records = outputs(tmp_path / name, text := form.format(bad))
    assert [each["text"] for each in records if "error" not in each] == ["toe", "mud"]
    assert [(each["row"], each["raw"]) for each in records if "error" in each] == [
        (f"{name}, line {text.splitlines().index(bad) + 1}", bad)
    ]


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("a.csv", 'id,text\n1,"a\ntoe"\n2,mud\n', "a\ntoe"),
        ("a.tsv", 'id\ttext\n1\t"a" toe\n2\tmud\n', '"a" toe'),
        ("a.txt", "id\ttext\n1\ttoe\n2\tmud\n", "toe"),
        ("a.txt", "|id|text|\n|:-:|---|\n|1|toe|\n|2|mud|\n", "toe"),
        ("a.csv", "text\n---\nmud\n", "---"),
    ],
)
def test_proper_rows_have_no_error(tmp_path, name, text, first):
    records = outputs(tmp_path / name, text)
    assert [(each["text"], each.keys() & {"error", "raw"}) for each in records] == [(first, set()), ("mud", set())]
