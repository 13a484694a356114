import pytest

from knowfuse import Attribute, InputError, Lexicon, Sense
from tests.samples import ATTRIBUTES, GLOSSARY, SENSES

GOUT = [Attribute("gout", "definition", "a sore toe")]
BAT = [Sense("bat", "a club", "swing the bat")]


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "file.tsv").write_text(text.replace("|", "\t"), encoding="utf-8")
        return Lexicon.load(tmp_path / "file.tsv", **options).records

    return load


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ("term|definition\ngout|a sore toe", GOUT),
        (" DEFINITION |id|Term|notes\na sore toe|7|gout|check this", [GOUT[0]._replace(id="7")]),
        ("术语|释义\ngout|a sore toe", GOUT),
        ("My terms\n\nword|meaning\n\ngout|a sore toe\n|\n", GOUT),
        ("disease|abbreviation|sign\nflu||fever", [Attribute("flu", "sign", "fever")]),
        ("Term|Definition (EN)|Owner\ngout|a sore toe|me\nflu|TBD|me", GOUT),
        ("word|sense|definition|usage example\nbat|1|a club|swing the bat", BAT),
        ("word|meaning|Example 1|Example 2\nbat|a club|swing the bat|my bat", [*BAT, Sense("bat", "a club", "my bat")]),
        ("abbreviation|meaning\ngout|a sore toe", GOUT),
        ("term|definition|example\ngout|a sore toe|my gout", [*GOUT, Attribute("gout", "example", "my gout")]),
        ("Version|2\nterm|definition\ngout|a sore toe", GOUT),
        ("term|category|definition\ngout|joints|a sore toe", GOUT),
        ("term  definition\ngout|a sore toe", GOUT),
        ("Example_Sentence|Word|Sense\nswing the bat|bat|a club", BAT),
        ("词|释义|例句\nbat|a club|swing the bat", BAT),
        ("word|sense|sentence\nbat|a club|", [Sense("bat", "a club", "")]),
        ("entity|relation|value\nflu|sign|fever", [Attribute("flu", "sign", "fever")]),
        (
            "entity|category|description\nflu|sign|fever\nflu|cure|rest",
            [Attribute("flu", "sign", "fever"), Attribute("flu", "cure", "rest")],
        ),
        (
            "ID|Disease|sign|cure\n1|flu|fever|rest\n2|gout|toe|",
            [("flu", "sign", "fever", "1"), ("flu", "cure", "rest", "1"), ("gout", "sign", "toe", "2")],
        ),
    ],
)
def test_the_shape_follows_from_the_header(load, text, records):
    assert load(text) == records


@pytest.mark.parametrize("rows", [GLOSSARY, SENSES, ATTRIBUTES], ids=["glossary", "senses", "attributes"])
def test_a_file_without_a_header_loses_no_row(load, rows):
    assert load("\n".join("|".join(row.values()) for row in rows)) == Lexicon.load(rows).records


def test_values_that_are_also_header_names_stay_data(load):
    records = load("flu|category|disease\ngout|category|disease\nflu|sign|fever\ngout|sign|toe")
    assert len(records) == 4
    assert records[0] == Attribute("flu", "category", "disease")


def test_rows_above_a_header_are_not_lost_unnoticed(load, tmp_path):
    assert len(load("gout|a very sore toe\nmeaning|definition\nflu|a high fever")) == 3
    load("gout|a very sore toe\nterm|definition\nflu|a high fever")
    assert Lexicon.load(tmp_path / "file.tsv").skips.first_places == {"above the header": ["file.tsv, line 1"]}


def test_a_dictionary_that_writes_each_word_once(load):
    text = "word|sense|sentence\nbat|a club|one\n||two\n|an animal|three\n||four\nbank||five"
    with pytest.raises(InputError, match=r"line 3: 3 of 5 rows have no word.*--fill_down"):
        load(text)
    assert [record[:2] for record in load(text, fill_down=True)] == [("bat", "a club")] * 2 + [("bat", "an animal")] * 2


def test_flags_name_columns_by_header_or_number(load):
    assert load("Begriff|x|Erklärung\ngout|1|a sore toe", entity_column="begriff", text_column="Erklärung") == GOUT
    assert load("a sore toe|1|gout", entity_column="3", text_column="1") == GOUT
    assert load("w|s|sentence\nbat|a club|swing the bat", word_column="w", sense_column="s") == BAT


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("word|sentence\nbat|swing the bat", {}, "no sense column among: word, sentence; .*--sense_column"),
        ("entity|category\nflu|sign", {}, "no definition or text column"),
        ("term\ngout", {}, "no definition or text column"),
        ("definition|notes\na sore toe|x", {}, "no term or entity column"),
        ("foo|bar\ngout|a very sore toe\nflu|a high fever", {}, r"line 1: no known header in \(foo, bar\)"),
        ("症状|科室\n发热|内科\n胸痛|呼吸科", {}, "no known header"),
        ("a|b|c\nd|e|f\ng|h|i", {}, "no known header"),
        ("term|definition\ngout|toe", {"text_column": "gloss"}, "--text_column: no column 'gloss'"),
        ("term|definition|definition\ngout|toe|foot", {}, "two columns are called 'definition'"),
        ("term|definition\ngout|toe\nflu|fever|cough\nbat|club", {}, "line 3: 3 cells where the table has 2"),
        ("term|definition\ngout|toe", {"word_column": "term", "text_column": "definition"}, "not both"),
        ("word|sense|sentence\nbat|a club|my bat\nbat|an ani", {}, "line 3: .*cut off"),
        ("word|sense 1|example 1|sense 2|example 2\nbat|a|b|c|d", {}, "a row of its own"),
        ("Begriff|Erklärung\ngout|a sore toe\nflu|a b c\nbat|a club of wood", {}, "no known header"),
        ("term|definition\n", {}, "no rows"),
        ("term|definition\ngout|\n", {}, r"no usable rows \(empty text: 1\)"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(load, text, options, message):
    with pytest.raises(InputError, match=message):
        load(text, **options)
