from pathlib import Path

import numpy as np
import pandas
import pytest

from knowfuse import Graph, InputError, Lexicon
from knowfuse.vectors import Constraints
from knowfuse.vectors.pairs import KINDS, pair_keys
from tests.vectors.samples import constraints

pytestmark = pytest.mark.any_version
EXPECTED = {frozenset(pair) for pair in [("big", "large"), ("big", "huge"), ("sick", "ill")]}


def in_words(found, kind="synonyms"):
    return {frozenset(found.words[at] for at in pair) for pair in found.pairs.ends(kind)}


def read(content, name="words.txt"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Constraints.load(synonyms=name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "big large \nlarge big\nbig huge\nsick ill\nbig large"),
        ("a.txt", "big large huge\nsick ill\nalone\n"),
        ("a.txt", "# made by hand\n\nbig  large huge\r\nsick ill\r\n".encode("utf-16")),
        ("a.txt", "big: large, huge\nsick: ill\n"),
        ("a.txt", "word1\tword2\nbig\tlarge\nbig\thuge\nsick\till\n"),
        ("a.txt", "# Solr\nbig, large, huge\nsick => ill\n"),
        ("a.txt", "Aa01A01= big large huge\nAa01A02# cat dog\nAa01A03= sick ill\nAa01A04@ alone\n"),
        ("a.csv", "My list,,,\n\nSynonyms,Word,Antonyms,notes\nlarge;huge,big,small,ok\nill,sick,well,\n"),
        ("a.csv", "```csv\nword,synonym,pos\nbig,large,adj\nbig,huge,adj\nsick,ill,adj\n```\n"),
        ("a.syn", "big large huge\nsick ill\n"),
        ("a.tsv", "big\tlarge\thuge\nsick\till\t\n"),
        ("a.csv", "source,target\nbig,large\nbig,huge\nsick,ill\n"),
        ("a.csv", 'Word,Synonyms\nbig,"large, huge"\nsick,ill\n'),
        ("a.csv", "term;synonym\nbig;large|huge\nsick;ill\n"),
        ("a.jsonl", '{"word": "big", "synonyms": ["large", "huge"]}\n{"word": "sick", "synonyms": ["ill"]}\n'),
    ],
)
def test_pairs_and_lines_of_neighbours_give_the_same(name, content):
    assert in_words(read(content, name)) == EXPECTED


def test_tables_in_memory_and_words_with_spaces():
    frame = pandas.DataFrame({"a": ["big", "big", "sick"], "b": ["large", "huge", "ill"]})
    assert in_words(Constraints.load(synonyms=frame)) == EXPECTED
    assert in_words(Constraints.load(synonyms={"big": ["large", "huge"], "sick": "ill"})) == EXPECTED
    both = [{"Word": "big", "Synonyms": "large", "Antonyms": "small"}]
    assert [in_words(Constraints.load(None, both, both), kind) for kind in ("synonyms", "antonyms")] == [
        {frozenset(["big", each])} for each in ("large", "small")
    ]
    assert in_words(read("word1\tword2\nheart attack\tinfarction, acute\n")) == {
        frozenset(["heart attack", "infarction, acute"])
    }
    assert in_words(read("发烧：发热、高热\n")) == {frozenset(["发烧", each]) for each in ("发热", "高热")}
    assert in_words(read("left right\n")) == {frozenset(["left", "right"])}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("big large 0.9\nbig small 0.1\n", "column 3 holds labels or numbers, such as '0.9'"),
        ("word1,word2,relation\nbig,small,antonym\n", "column 3 holds labels"),
        ("".join(f"a{at}\tsynonym\tb{at}\n" for at in range(30)), "column 2 holds labels"),
        ("big\tlarge, huge\n", "most cells of column 2 have commas"),
        ("head,relation,tail\nflu,is a,disease\n", "column 2 holds labels"),
        ("good\tantonym\tbad\n", "column 2 holds labels"),
        ("word,antonym\nbig,small\n", "its header says antonyms, and it was given for synonyms"),
        ("big\nlarge\n", "no row has two words"),
    ],
)
def test_a_file_that_is_no_list_of_pairs_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_graph_gives_each_kind():
    rows = [("big", "synonym", "large"), ("big", "Antonym", "small"), ("dog", "is_a", "pet"), ("dog", "eats", "meat")]
    triples = [dict(zip(("head", "relation", "tail"), row, strict=True)) for row in rows]
    graph = Graph.load(triples, [{"name": "dog", "type": "animal", "aliases": "hound|cur"}])
    found = Constraints.load(graph)
    synonyms = [("big", "large"), ("dog", "hound"), ("dog", "cur"), ("hound", "cur")]
    assert in_words(found) == set(map(frozenset, synonyms))
    assert in_words(found, "antonyms") == {frozenset(["big", "small"])}
    assert in_words(found, "categories") == {frozenset(["dog"])}
    assert [found.pairs.relations[at] for at in found.pairs.hypernym_relations] == ["is a"]
    chosen = Constraints.load(graph, synonym_relations=["eats"], relations=["none"])
    assert (frozenset(["dog", "meat"]) in in_words(chosen), len(chosen.pairs.triples)) == (True, 0)
    with pytest.raises(InputError, match=r"--antonym_relations: no relation 'versus' \(there are: "):
        Constraints.load(graph, antonym_relations=["versus"])


def test_a_lexicon_and_wordnet_give_synonyms_and_antonyms():
    rows = [("big", "synonym", "large"), ("big", "antonym", "small")]
    Path("data.adj").write_text(
        "00000001 00 a 02 big 0 large 0 001 ! 00000002 a 0101 | of great size\n"
        "00000002 00 a 01 small 0 001 ! 00000001 a 0101 | of little size\n"
    )
    lexicon = Lexicon.load([dict(zip(("entity", "category", "text"), row, strict=True)) for row in rows])
    for found in (Constraints.load(lexicon), Constraints.load("data.adj")):
        assert in_words(found) == {frozenset(["big", "large"])}
        assert in_words(found, "antonyms") == {frozenset(["big", "small"])}


def test_a_pair_that_is_both_counts_as_antonyms():
    found = Constraints.load(synonyms=[("hot", "cold"), ("hot", "hot"), ("hot", "warm")], antonyms=[("cold", "hot")])
    assert found.pairs.counts() == {"synonyms": 1, "antonyms": 1, "triples": 0, "categories": 0}


def test_held_out_words_have_no_link_left_of_any_kind(words):
    pairs = constraints().among(words)
    pairs.triples = np.concatenate([pairs.triples, np.insert(pairs.synonyms[:, ::-1], 1, 0, 1)])
    trained, held = pairs.split(0.2, 1000, 0)
    keys = [set(np.concatenate([pair_keys(each.ends(kind)) for kind in KINDS])) for each in (trained, held)]
    assert not keys[0] & keys[1]
    assert all(0 < held.counts()[kind] == pairs.counts()[kind] - trained.counts()[kind] for kind in KINDS)
