import gzip
import json
import random

import pandas
import pytest

from knowfuse import Graph, InputError
from tests.samples import TRIPLES, shared_file

FACTS = {("NA", "treats", "007"), ("NA", "causes", "1e5"), ("Ménière", "treats", "007"), ("null", "treats", "Ménière")}
ROWS = sorted(FACTS)
EDGES = "source,relation,target\n1,T,2\n3,T,2\n"
NODES = "id,name,type\n1,aspirin,Drug\n2,pain,Sign\n3,opium,drug\n"


def lines(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def load(folder, files, *given, **options):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Graph.load(*([folder / name for name in given] or [folder]), **options)


def words(graph):
    return set(graph.in_words(graph.triples))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", lines(ROWS)),
        ("a.txt", lines(ROWS, "|", "\r\n")),
        ("a.tsv.gz", gzip.compress(lines(ROWS).encode(), mtime=0)),
        ("a.csv", lines([("Subject", "Predicate", "Object"), *ROWS], ";").encode("utf-16")),
        ("a.csv", lines([("头实体", "关系", "尾实体"), *ROWS], ",").encode("utf-8-sig")),
        ("a.csv", "My graph\n\n" + lines([("head", "relation", "tail"), *ROWS], ",")),
        ("a.csv", lines([("source", "Tail", "Head Entity", "relation"), *(("x", t, h, r) for h, r, t in ROWS)], ",")),
        ("a.csv", lines([("h", "r", "t"), *((f" {h}", r, t.replace("é", "e\u0301")) for h, r, t in ROWS)], ",")),
        ("a.json", "\n".join(json.dumps(dict(zip(("head", "rel", "tail"), row, strict=True))) for row in ROWS)),
        ("a.json", json.dumps({"triples": [dict(zip(("head", "rel", "tail"), row, strict=True)) for row in ROWS]})),
        ("a.json", json.dumps(ROWS)),
        ("a.parquet", pandas.DataFrame(ROWS, columns=["from", "type", "to"]).to_parquet()),
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_gives_the_same_graph(tmp_path, name, content):
    graph = load(tmp_path, {name: content}, name)
    assert (words(graph), graph.summary()["read"]) == (FACTS, 4)


@pytest.mark.parametrize("name", ["Muë Nôtô-Vaçfîfâ", "耗绊舵锋" * 3, "25 µm", "Sjögren’s", "痛"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    rows = [*MANY, ("drug0", "treats", name)]
    assert words(load(tmp_path, {"a.tsv": lines(rows)})) == set(rows)


def test_relations_that_read_alike_are_one(tmp_path):
    rows = [*MANY, ("x", "Treats.", "y"), ("x", "ｔｒｅａｔｓ", "z")]
    assert load(tmp_path, {"a.tsv": lines(rows)}).relations == ["treats"]


def test_the_order_of_rows_leaves_no_trace():
    first, second = Graph.load(TRIPLES), Graph.load(random.Random(0).sample(TRIPLES, len(TRIPLES)))
    assert first.digest() == second.digest() != Graph.load(TRIPLES[1:]).digest()
    assert (first.types, first.entity_types.tolist()) == (second.types, second.entity_types.tolist())


def test_node_and_relation_tables_are_known_by_what_they_hold(tmp_path):
    files = {
        "a.csv": EDGES,
        "b.csv": NODES,
        "c.tsv": "T\ttreats\n",
        "README.txt": 'say "',
        "d.csv": "year,count\n1990,17\n",
    }
    graph = load(tmp_path, files)
    assert words(graph) == {("aspirin", "treats", "pain"), ("opium", "treats", "pain")}
    assert [name.lower() for name in graph.types] == ["drug", "sign"]
    roles = {source["name"]: source["role"] for source in graph.sources}
    assert roles == {
        "a.csv": "triples",
        "b.csv": "nodes",
        "c.tsv": "relations",
        "d.csv": "not used",
        "README.txt": "not used",
    }


def test_a_type_keeps_its_most_common_spelling():
    assert "Drug" in Graph.load([{**TRIPLES[2], "head_type": "drug"}, *TRIPLES]).types


def test_tables_in_memory_may_be_triples_and_nodes():
    edges = pandas.DataFrame({"head": [1], "relation": ["treats"], "tail": [2]})
    assert words(Graph.load(edges, [{"id": 1, "name": "aspirin"}, {"id": 2, "name": "pain"}])) == {
        ("aspirin", "treats", "pain")
    }


def test_a_table_of_types_alone_leaves_names_and_untyped_entities_as_they_are(tmp_path):
    graph = load(tmp_path, {"a.tsv": lines(ROWS), "entity2type.txt": "NA\tDrug\n007\tSign\n"})
    assert (words(graph), graph.types) == (FACTS, ["Drug", "Sign"])


def test_each_skipped_row_is_counted_with_its_line(tmp_path):
    graph = load(tmp_path, {"a.csv": EDGES + "1,T,9\n1,,2\n1,t,2\nsource,relation,target\n", "nodes.csv": NODES})
    assert (graph.summary()["read"], graph.summary()["used"], len(graph.entities)) == (6, 2, 3)
    assert graph.summary()["first_skipped"] == {
        "entity not in the node table": ["a.csv, line 4"],
        "empty relation": ["a.csv, line 5"],
        "duplicate": ["a.csv, line 6"],
        "repeated header": ["a.csv, line 7"],
    }


@pytest.mark.parametrize(
    ("dev", "test"),
    [
        ("dev.tsv", "test.tsv"),
        ("valid.txt", "kg_test.txt"),
        ("验证集.tsv", "Test-1.tsv"),
        ("devel.tsv", "kgTestData.tsv"),
    ],
)
@pytest.mark.parametrize("one_by_one", [False, True])
def test_dev_and_test_triples_are_never_among_those_to_train_on(tmp_path, dev, test, one_by_one):
    files = {"latest.tsv": lines(ROWS[:3]), dev: lines(ROWS[2:3]), test: lines(ROWS[3:])}
    graph = load(tmp_path, files, *(files if one_by_one else ()))
    assert words(graph) == set(ROWS[:2])
    assert {name: graph.in_words(each) for name, each in graph.set_aside.items()} == {
        "dev": ROWS[2:3],
        "test": ROWS[3:],
    }
    assert graph.summary()["skipped"] == {"also in the dev file": 1}


def test_a_name_that_only_mentions_a_test_is_no_test_file(tmp_path):
    assert words(load(tmp_path, {"lab_test.tsv": lines(ROWS)})) == FACTS


MANY = [(f"drug{number}", "treats", f"sign{number % 3}") for number in range(9)]
AMBIGUOUS = [
    ({"test.tsv": lines(ROWS)}, "never trained on.*--triples_file", {"triples_file": ["test.tsv"]}, ROWS[0]),
    (
        {"a.csv": EDGES, "nodes.csv": NODES, "nodes_de.csv": NODES.replace("pain", "Schmerz")},
        "name entities differently.*--nodes_file",
        {"nodes_file": ["nodes_de.csv"]},
        ("opium", "T", "Schmerz"),
    ),
    (
        {"a.csv": EDGES, "rel.tsv": "T\ttreats\n", "rel_de.tsv": "T\theilt\n"},
        "name relations differently.*--relations_file",
        {"relations_file": "rel_de.tsv"},
        ("1", "heilt", "2"),
    ),
    (
        {"a.csv": EDGES, "nodes.csv": "id,Begriff,type\n1,a,x\n2,b,x\n"},
        "--name_column",
        {"name_column": "begriff"},
        ("a", "T", "b"),
    ),
    (
        {"a.tsv": lines([("drug", "effect", "sign"), *MANY])},
        "may be a header or a triple.*--head_column",
        {"head_column": "drug", "tail_column": "sign"},
        MANY[0],
    ),
    (
        {"a.tsv": lines((f"e{at}", f"e{at + 1}", "follows") for at in range(9))},
        "looks like entities.*--relation_column",
        {"head_column": 1, "tail_column": 2, "relation_column": 3},
        ("e0", "follows", "e1"),
    ),
    ({"a.txt": lines(MANY, " ")}, "--delimiter", {"delimiter": " "}, MANY[0]),
]


@pytest.mark.parametrize(("files", "message", "flags", "triple"), AMBIGUOUS)
def test_what_is_ambiguous_names_the_flag_that_settles_it(tmp_path, files, message, flags, triple):
    with pytest.raises(InputError, match=message):
        load(tmp_path, files)
    assert triple in words(Graph.load(tmp_path, **flags))


def test_a_folder_or_a_column_may_say_which_triples_are_for_testing(tmp_path):
    for name, rows in {"train": ROWS[:3], "test": ROWS[3:]}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "triples.tsv").write_text(lines(rows), "utf-8")
    by_column = [
        {"head": head, "relation": relation, "tail": tail, "part": split}
        for (head, relation, tail), split in zip(ROWS, ["train"] * 3 + ["Test"], strict=True)
    ]
    for graph in (Graph.load(tmp_path / "train", tmp_path / "test"), Graph.load(by_column)):
        assert (words(graph), graph.in_words(graph.set_aside["test"])) == (set(ROWS[:3]), ROWS[3:])


LINKS = [(f"drug{number}", "resembles", f"drug{number + 1}") for number in range(8)]
NAMED = [(each, each.upper(), each[:4]) for each in sorted({end for triple in MANY for end in triple[::2]})]
IN_CAPITALS = {(head.upper(), relation, tail.upper()) for head, relation, tail in MANY}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"entity_links.tsv": lines(LINKS)}, {*MANY, *LINKS}),
        (
            {"b.tsv": lines([("name", "type", "class"), ("a", "type", "b"), ("c", "type", "b")])},
            {*MANY, ("name", "type", "class"), ("a", "type", "b"), ("c", "type", "b")},
        ),
        ({"test.tsv": lines([("drug0", "treats", "sign2", "1"), ("drug7", "treats", "sign2", "-1")])}, set(MANY)),
        ({"b.csv": "head,relation,tail,label\nx1,r1,y1,1\nx1,r1,z1,0\n"}, {*MANY, ("x1", "r1", "y1")}),
        ({"b.csv": "Source,Target,Type,Id,Label\nx1,y1,Directed,0,binds\n"}, {*MANY, ("x1", "binds", "y1")}),
        (
            {"b.tsv": "x1\tdose > limit\ty1\nx1\tdose < limit\ty1\nx1\tA > ups > B\ty1\n"},
            {*MANY, *(("x1", each, "y1") for each in ("dose > limit", "dose < limit", "A ups B"))},
        ),
        ({"names.tsv": lines(NAMED)}, IN_CAPITALS),
        ({"b.tsv": lines([("id", "name", "type", "start", "end"), *((*row, "1", "2") for row in NAMED)])}, IN_CAPITALS),
        ({"b.tsv": "treats\tcures\tmakes well\n"}, {(head, "cures", tail) for head, _, tail in MANY}),
        ({"notes.txt": "a", "empty.csv": "", "metadata.json": '{"name": "x", "description": "y"}'}, set(MANY)),
    ],
    ids=range(10),
)
def test_a_table_beside_the_triples_is_taken_for_what_it_holds(tmp_path, files, expected):
    assert words(load(tmp_path, {"a.tsv": lines(MANY), **files})) == expected


def test_a_stray_file_stops_the_run_until_triples_file_has_chosen(tmp_path):
    with pytest.raises(InputError, match=r"old\.csv.*To leave the file out"):
        load(tmp_path, {"a.tsv": lines(MANY), "old.csv": "head,tail\n1,2\n"})
    assert words(Graph.load(tmp_path, triples_file="a.tsv")) == set(MANY)


def test_triples_file_leaves_the_folders_other_triples_out(tmp_path):
    graph = load(tmp_path, {"a.tsv": lines(ROWS[:2]), "b.tsv": lines(ROWS[2:])}, triples_file=["b.tsv"])
    assert words(graph) == set(ROWS[2:])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "found no triples"),
        ({"a.json": '{"nodes": [{"id": 1}], "links": [{"source": 1}]}'}, "save each list as a file"),
        ({"a.csv": "source,target\n1,2\n"}, "no relation column"),
        ({"a.csv": "head,relation,tail\n"}, "no rows"),
        ({"a.csv": EDGES + "1,T,2,3\n"}, "line 4: 4 cells"),
        ({"a.csv": EDGES, "nodes.csv": "id,name\nx,aspirin\n"}, "none of its ids is in the triples"),
        ({"a.csv": EDGES, "nodes.csv": NODES + "1,other,Drug\n"}, "line 5: '1' is named both"),
        ({"a.csv": EDGES, "nodes.csv": "id,name\n2,pain\n"}, "no usable triples .entity not in the node table: 2"),
        ({"a.csv": "head_id,head_name,relation,tail_id,tail_name\n1,aspirin,T,1,pain\n"}, "'1' is named both"),
    ],
)
def test_faults_name_their_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, files)


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("hetionet", {"triples_file": ["edges-5k.sif.gz"]}, (99_676, 26_574, 24, 11, {})),
        ("hetionet", {}, (99_805, 26_583, 24, 11, {})),
        ("wn18rr", {}, (86_835, 40_943, 11, 0, {"dev": 3034, "test": 3134})),
        ("kbert_kgs/Medical.spo", {}, (13_864, 13_558, 1, 0, {})),
    ],
)
def test_public_graphs_are_read_whole(name, options, counts):
    summary = Graph.load(shared_file(name), **options).summary()
    assert tuple(summary[key] for key in ("triples", "entities", "relations", "types", "set_aside")) == counts
    assert summary["skipped"].keys() <= {"duplicate"}
