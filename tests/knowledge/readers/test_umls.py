import gzip
from collections import defaultdict

import pytest

from knowfuse import Graph, Grouping, InputError
from knowfuse.knowledge.readers import rrf
from knowfuse.knowledge.readers.semantic_network import read_semantic_network, semantic_groups
from tests.samples import shared_file
from tests.umls_sample import atom, link, write_umls

TRIPLES = {("gout", "isa", "arthritis"), ("gout", "has finding site", '5" toe'), ("NA", "may treat", "gout")}


def words(*sources, **options):
    graph = Graph.load(*sources, **options)
    return set(graph.in_words(graph.triples))


@pytest.mark.parametrize("given", ["", "2026AA", "2026AA/META", "2026AA/META/MRREL.RRF"])
def test_a_release_is_found_from_around_it_and_reads_cui2_rela_cui1(tmp_path, given):
    write_umls(tmp_path / "2026AA")
    assert words(tmp_path / given) == TRIPLES


def test_compressed_and_windows_files_give_the_same(tmp_path):
    for file in list(write_umls(tmp_path).glob("META/*")):
        file.with_suffix(".RRF.gz").write_bytes(
            gzip.compress(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
        )
        file.unlink()
    assert words(tmp_path) == TRIPLES


def test_the_preferred_name_is_taken_wherever_it_stands(tmp_path):
    others = [
        atom("C1", "a synonym", status="S"),
        atom("C1", "a variant", form="VO"),
        atom("C1", "another atom", preferred="N"),
        atom("C1", "an old name", suppress="O"),
        atom("C1", "Gicht", language="GER"),
        atom("C2", "Arthritis", language="GER", status="S"),
    ]
    assert words(write_umls(tmp_path, others)) == TRIPLES
    assert words(tmp_path, language="ger") == {("Gicht", "isa", "Arthritis")}


@pytest.mark.parametrize("block", [200, 1 << 20])
def test_every_row_is_used_or_counted_with_its_line(tmp_path, monkeypatch, block):
    monkeypatch.setattr(rrf, "BLOCK_BYTES", block)
    links = [
        link("C2", "", "C1", "PAR"),
        link("C2", "treats", "C3", source="MSH"),
        link("C2", "treats", "C4", suppress="Y"),
        link("C2", "isa", "C9"),
        link("C2", "same_as", "C2"),
        link("C1", "isa", "C2"),
    ]
    graph = Graph.load(write_umls(tmp_path, links=links), umls_sources=["snomedct_us"])
    assert set(graph.in_words(graph.triples)) == {*TRIPLES, ("arthritis", "parent of", "gout")}
    assert (graph.summary()["read"], graph.summary()["used"]) == (9, 4)
    assert graph.summary()["first_skipped"] == {
        "vocabulary not asked for": ["MRREL.RRF, line 5"],
        "suppressed": ["MRREL.RRF, line 6"],
        "concept with no name in ENG": ["MRREL.RRF, line 7"],
        "between two names of one concept": ["MRREL.RRF, line 8"],
        "duplicate": ["MRREL.RRF, line 9"],
    }
    assert len(Graph.load(tmp_path, keep_suppressed=True)) == 6


@pytest.mark.parametrize(
    ("damage", "options", "cause"),
    [
        (
            lambda meta: (meta / "MRREL.RRF").write_bytes((meta / "MRREL.RRF").read_bytes()[:-9]),
            {},
            "line 3: .* cut off",
        ),
        (lambda meta: (meta / "MRREL.RRF").write_text(""), {}, "MRREL.RRF: cannot be read"),
        (lambda meta: (meta / "MRCONSO.RRF").unlink(), {}, "MRCONSO.RRF is missing"),
        (lambda meta: None, {"umls_sources": ["SNOMED"]}, r"no SNOMED \(it has: SNOMEDCT_US\)"),
        (lambda meta: None, {"language": "CHI"}, r"no CHI \(it has: ENG\)"),
        (lambda meta: write_umls(meta.parents[1] / "2025AB"), {}, "several UMLS releases; give --knowledge one"),
    ],
)
def test_faults_name_their_cause(tmp_path, damage, options, cause):
    damage(write_umls(tmp_path / "2026AA") / "META")
    with pytest.raises(InputError, match=cause):
        Graph.load(tmp_path, **options)


def test_types_fall_into_the_semantic_groups_with_no_further_download(tmp_path):
    groups = Grouping(Graph.load(write_umls(tmp_path))).summary()["groups"]
    assert {group["name"]: group["entities"] for group in groups} == {
        "Disorders": 2,
        "Anatomy": 1,
        "Chemicals & Drugs": 1,
    }


def test_the_built_in_groups_are_the_nlms(tmp_path):
    rows = [line.split("|") for line in shared_file("umls/SemGroups.txt").read_text().splitlines()]
    assert semantic_groups(tmp_path / "a", {row[2]: row[3] for row in rows}) == {row[3]: row[1] for row in rows}


def test_inherited_relations_are_those_that_the_nlm_lists():
    expected = defaultdict(set)
    rows = [line.split("|") for line in shared_file("umls/NET/SRDEF").read_text().splitlines()]
    symmetric = {row[2] for row in rows if row[2] == row[9]}
    for first, relation, second, _ in (
        line.split("|") for line in shared_file("umls/NET/SRSTRE2").read_text().splitlines()
    ):
        if relation != "isa":
            expected[first].add(relation)
        if relation in symmetric:
            expected[second].add(relation)
    network = read_semantic_network(shared_file("umls/NET/SRSTR"))
    assert len(network.relations) == 127
    assert {name: relations for name, relations in network.relations.items() if relations} == expected


def test_the_nci_excerpt_is_read_whole_and_the_right_way_round():
    graph = Graph.load(shared_file("umls/nci_excerpt"))
    assert (len(graph), len(graph.entities), len(graph.relations), len(graph.types)) == (710, 311, 20, 42)
    triples = graph.in_words(graph.triples)
    assert ("International Classification of Diseases", "isa", "Classification") in triples
    assert ("Classification", "isa", "International Classification of Diseases") not in triples
