import os
from pathlib import Path

import pytest

from knowfuse import Graph, InputError, Lexicon, Sense
from knowfuse.knowledge.entities import KnowledgeBase, Linker

WORDNET = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
NOUNS = """  1 A licence, which is indented.
00000100 06 n 02 bat 0 racket_club 1 001 @ 00000200 n 0000 | a club; used in games; "two bats"; "my racket club"
00000200 05 n 01 bat 1 000 | an animal that some call a "flying mouse"
"""
ADJECTIVES = '00000300 00 s 02 batty(p) 0 mad 0 000 | not sane; "he went batty"- A. Writer\n'


def test_each_example_goes_to_the_words_that_it_uses(tmp_path):
    (tmp_path / "data.noun").write_text(NOUNS)
    (tmp_path / "data.adj").write_text(ADJECTIVES)
    lexicon = Lexicon.load(tmp_path)
    assert lexicon.read == 3
    assert lexicon.records == [
        Sense("bat", "a club; used in games", "two bats"),
        Sense("racket club", "a club; used in games", "my racket club"),
        Sense("bat", 'an animal that some call a "flying mouse"'),
        Sense("batty", "not sane", "he went batty"),
        Sense("mad", "not sane"),
    ]
    assert Lexicon.load(tmp_path / "data.adj").read == 1


def test_a_line_that_is_cut_off_is_named(tmp_path):
    (tmp_path / "data.noun").write_text(NOUNS + "00000400 05 n 01 ca")
    with pytest.raises(InputError, match=r"data\.noun, line 4"):
        Lexicon.load(tmp_path)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="name the files in it"):
        Lexicon.load(tmp_path)


def test_a_pointer_between_words_links_those_words(tmp_path):
    (tmp_path / "data.adj").write_text(
        "00000001 00 a 03 big 0 large 0 huge 0 003 ! 00000002 a 0102 ! 00000002 a 0201 & 00000003 a 0000 | of size\n"
        "00000002 00 a 02 small 0 little 0 000 | of little size\n"
        "00000003 00 s 02 vast 0 immense 0 000 | very large\n"
    )
    knowledge = KnowledgeBase.load(tmp_path)
    assert sorted(knowledge.in_words(knowledge.triples)) == [
        ("big", "is similar to", "vast"),
        ("big", "is the opposite of", "little"),
        ("large", "is the opposite of", "small"),
    ]
    # In a text the word still means its synset, and only that.
    (synset,) = Linker(knowledge).finder.named("large")
    assert knowledge.names_of(synset) == ["big", "huge", "large"]


@pytest.mark.any_version
@pytest.mark.skipif(not WORDNET.is_dir(), reason="needs WordNet (Debian: wordnet-base), or its folder in WNSEARCHDIR")
def test_the_words_that_share_a_root_are_those_of_wordnet():
    words, pointers = {}, []
    for part, name in zip("nvar", ("noun", "verb", "adj", "adv"), strict=True):
        for line in (WORDNET / f"data.{name}").read_text().splitlines():
            if not line.startswith(" "):
                fields = line.split()
                end = 4 + 2 * int(fields[3], 16)
                words[part, fields[0]] = [word.split("(")[0].replace("_", " ") for word in fields[4:end:2]]
                starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
                pointers += [(words[part, fields[0]], *fields[at + 1 : at + 4]) for at in starts if fields[at] == "+"]
    expected = {
        (own[int(numbers[:2], 16) - 1], words[part, offset][int(numbers[2:], 16) - 1])
        for own, offset, part, numbers in pointers
    }
    graph = Graph.load(WORDNET)
    found = {(head, tail) for head, link, tail in graph.in_words(graph.triples) if link == "shares its root with"}
    assert found == expected
    assert len(found) > 30_000
