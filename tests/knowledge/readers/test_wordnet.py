import pytest

from knowfuse import InputError, Lexicon, Sense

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
