import json
from random import Random

import pytest

from knowfuse import InputError, StructureTable
from knowfuse.knowledge.structures.sequences import ARITY, is_tree
from tests.samples import shared_file

PAPER = {"简": ("⿱", "竹", "间"), "称": ("⿰", "禾", "尔"), "的": ("⿰", "白", "勺")}


@pytest.fixture(scope="module")
def default():
    return StructureTable.load()


def load(tmp_path, text, name="table.txt", encoding="utf-8", **options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return StructureTable.load(tmp_path / name, **options)


def test_the_default_table_gives_the_papers_examples(default):
    assert {character: default.decompose(character) for character in PAPER} == PAPER
    assert default.exposures({"称": 1000, "穗": 10}) == {"称": 3020, "穗": 2030}
    assert default.exposures({"称": 1000, "穗": 10}, operators=False) == {"称": 2010, "穗": 1020}
    assert "Andrew West" in default.summary()["sources"][0]["credit"]


@pytest.mark.parametrize(
    ("name", "rows", "skipped"),
    [
        ("babelstone/IDS.TXT", 97_680, {"a cycle: part of itself": 2}),
        ("cjkvi/ids.txt", 88_937, {}),
        ("chise/IDS-UCS-Ext-A.txt", 6_604, {}),
        (
            "chaizi/chaizi-jt.txt",
            17_951,
            {"a placeholder for the character": 2909, "repeated character": 480, "a cycle: part of itself": 8},
        ),
    ],
)
def test_the_published_tables_are_read_whole(name, rows, skipped, default):
    table = StructureTable.load(shared_file(f"ids/{name}"))
    assert (table.summary()["read"], table.summary()["skipped"]) == (rows, skipped)
    assert name != "babelstone/IDS.TXT" or table.parts == default.parts


@pytest.mark.parametrize(
    "row",
    [
        "\ufeff# a comment\r\nU+79F0\t称\t^⿰禾尓$(J[G])\t^〾⿰禾尔$(GTKPV)\t*U+79F0≡U+7A31, or so\r\n",
        "U+79F0\t称\t⿰禾尓[J]\t⿰禾尔[GTKV]",
        "U+79F0 称 ⿰禾尓[J] ⿰禾尔[GTKV]",
        ";; -*- coding: utf-8 -*-\nU-000079F0\t称\t&U-i001+2FF0;禾尔\t@apparent=⿱禾尔",
        'character,ids\n"称","⿰禾尔",,\n,,,\n',
        "称;⿰禾尔\r",
        "称 = ⿰ 禾 尔",
        "称：⿰禾尔",
        "ids,character\n⿰禾尔,称",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_row_reads_the_same_however_it_is_written(tmp_path, row, encoding):
    assert load(tmp_path, row, encoding=encoding).parts == {"称": PAPER["称"]}


@pytest.mark.parametrize("row", ["称\t禾 尔\t\t禾 尓", "称 禾 尔", "称,禾,尔", "称，禾、尔"])
def test_parts_without_operators(tmp_path, row):
    assert load(tmp_path, row).parts == {"称": ("禾", "尔")}


def test_json_and_mappings(tmp_path):
    expected = {"称": PAPER["称"]}
    assert load(tmp_path, json.dumps({"称": "⿰禾尔"}), "table.json").parts == expected
    assert StructureTable.load({"称": "⿰禾尔"}).parts == StructureTable.load({"称": PAPER["称"]}).parts == expected


def test_the_region_chooses_the_form_and_the_first_serves_otherwise(tmp_path):
    row = "称\t⿰禾尔[GT]\t⿰禾尓[J]"
    forms = [load(tmp_path, row, region=region).decompose("称")[2] for region in ("mainland", "japan", "korea")]
    assert forms == ["尔", "尓", "尔"]
    with pytest.raises(InputError, match="--region must be one of mainland"):
        load(tmp_path, row, region="mars")


def test_all_operators_and_unencoded_components():
    rows = {"街": "⿲彳圭亍", "臦": "⿰⿾臣臣", "𠄏": "⿿了", "𬻌": "㇯東㇒", "惠": "⿱{7}心", "㝲": "⿱&CDP-8D60;帚"}
    table = StructureTable.load(rows)
    assert [len(table.decompose(character)) for character in rows] == [4, 4, 2, 3, 3, 3]


def test_malformed_rows_and_cycles_are_counted_with_their_lines(tmp_path):
    rows = [
        "称\t⿰禾尔",
        "穗\t⿰禾",
        "简\t⿱竹间门",
        "甲\t⿱乙一",
        "乙\t⿱丙一",
        "丙\t⿱甲一",
        "丁\t⿱丁一",
        "街\t⿲彳亍",
        "好",
    ]
    summary = load(tmp_path, "\n".join([*rows, "称\t⿰禾尓", "木\t木"])).summary()
    lines = {reason: [int(place.split()[-1]) for place in at] for reason, at in summary["first_skipped"].items()}
    assert lines == {
        "malformed sequence": [2, 3, 8],
        "a cycle: part of itself": [6, 7],
        "no parts": [9],
        "repeated character": [10],
    }
    assert (summary["read"], summary["used"]) == (11, 4)


def test_a_character_without_parts_falls_back_to_a_later_tables_strokes_and_then_to_itself():
    table = StructureTable.load({"人": "人", "称": "⿰禾尔", "丑": "？"}, {"人": "丿 ㇏", "称": "禾 尓"})
    assert [table.decompose(each) for each in "人称丑龘"] == [("丿", "㇏"), PAPER["称"], ("丑",), ("龘",)]
    assert table.summary()["read"] == 5


def test_components_expand_as_far_as_whole_subtrees_fit(default):
    assert "".join(default.decompose("穗", keep=())) == "⿰⿱㇒木⿱{7}心"
    assert "".join(default.decompose("穗", keep={"禾", "心"})) == "⿰禾⿱{7}心"
    assert "".join(default.decompose("穗", 6, keep=())) == "⿰⿱㇒木惠"
    assert StructureTable.load({"丽": "⿱一⿰⿵冂丶⿵冂丶"}).decompose("丽") == (
        "⿱",
        "一",
        "⿰",
        "⿵",
        "冂",
        "丶",
        "⿵冂丶",
    )


def test_a_sequence_is_always_a_whole_tree_within_the_length(default):
    random = Random(0)
    for character in random.sample(sorted(default.parts), 3000):
        length = random.randint(3, 12)
        parts = default.decompose(character, length, keep=random.choice([None, ()]))
        assert is_tree(parts) and len(parts) <= length, character


def test_any_rows_give_a_table_or_our_own_error():
    random, alphabet = Random(0), [*ARITY, *"禾尔称穗^$()[]{}&;,|\t *G7?□", "U+79F0"]
    tables = 0
    for _ in range(400):
        rows = {each: "".join(random.choices(alphabet, k=random.randint(0, 4))) for each in "禾尔称穗"}
        try:
            table = StructureTable.load(rows)
        except InputError:
            continue
        tables += 1
        assert table.summary()["read"] == 4
        assert all(0 < len(table.decompose(each, keep=())) <= 7 for each in table.parts)
    assert tables > 20


def test_a_file_of_something_else_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"table.txt: no usable rows .* such as: 称 ⿰禾尔"):
        load(tmp_path, "apnea\ta pause in breathing\n水\twater\n")


def test_coverage_counts_chinese_characters_only():
    coverage = StructureTable.load({"称": "⿰禾尔"}).coverage({"称": 6, "穗": 1, "简": 3, "a": 50, "。": 9})
    assert coverage == {"characters": 3, "in_table": 1, "share_of_text": 0.6, "most_frequent_missing": ["简", "穗"]}
