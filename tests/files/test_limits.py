"""Input past a limit is refused, and input just inside one is read, under a cap on memory and processor time."""

import gzip
import json
import sys

import pytest

from knowfuse.knowledge.limits import LARGEST_FILE, LONGEST_CELL, MOST_COLUMNS, MOST_NAMES, MOST_SENSES
from tests.faults.processes import limit, run

pytestmark = [
    pytest.mark.any_version,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap"),
]
MEGABYTES, SECONDS = 1000, 20
LONG = "a" * (LONGEST_CELL + 1)
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(12))


def nested(depth):
    return '{"term": "a", "label": "b", "text": ' + "[" * depth + '"字"' + "]" * depth + "}"


PAST = {
    "cell": ("a.csv", "", lambda: f"term,definition\na,{LONG * 20}", "line 2: a cell or line of over 1,000,000"),
    "cell of many lines": ("a.csv", "", lambda: 'term,definition\nb,c\na,"' + "a\n" * LONGEST_CELL + '"', "line 3: "),
    "JSON cell": ("a.json", "--train_file", lambda: json.dumps([{"text": LONG, "label": 1}]), "over 1,000,000 char"),
    "OBO line": ("a.obo", "", lambda: f"[Term]\nname: {LONG}", "line 2: a cell or line"),
    "nesting": ("a.json", "", lambda: nested(60), "nested too deeply"),
    "deep nesting": ("a.json", "--train_file", lambda: nested(10**6), "nested too deeply"),
    "nesting in a corpus": ("a.jsonl", "--corpus", lambda: nested(900), "nested too deeply"),
    "nesting in a recipe": ("a.yaml", "", lambda: "a: " + "[" * 3000, "nested too deeply"),
    "aliases in a recipe": ("a.yaml", "", lambda: LAUGHS, "over 100,000 values"),
    "columns": (
        "a.jsonl",
        "",
        lambda: "".join(f'{{"term": "a", "{at}": "b"}}\n' for at in range(5 * MOST_COLUMNS)),
        "over 10,000 columns",
    ),
    "senses": (
        "a.csv",
        "",
        lambda: "word,sense,sentence\n" + "".join(f"a,s{at},a b\n" for at in range(MOST_SENSES + 1)),
        "'a' has over 1,000 senses",
    ),
    "options": (
        "a.json",
        "--train_file",
        lambda: json.dumps([{"question": "q", "options": list(range(27)), "answer": "A"}]),
        "over 26 options",
    ),
    "candidate terms": ("a.csv", "--num_candidates 1001 --train_file", lambda: "text,label", "from 1 to 1,000"),
}


def inspect(path, flags, seconds=SECONDS, megabytes=MEGABYTES):
    return run(
        ["inspect", "--json", *flags.split(), path] if flags else ["inspect", path, "--json"], limit, megabytes, seconds
    )


@pytest.mark.parametrize("case", PAST)
def test_past_a_limit_it_says_which(case, tmp_path):
    name, flags, content, message = PAST[case]
    (tmp_path / name).write_text(content(), encoding="utf-8")
    assert message in inspect(tmp_path / name, flags).error


def test_a_small_archive_of_a_huge_file_is_refused_without_the_memory_for_it(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a" * 2**24) * (1 + LARGEST_FILE // 2**24))
    assert "holds over 2 GiB" in inspect(tmp_path / "a.csv.gz", "").error


def test_too_many_names_are_refused(monkeypatch):
    from knowfuse import InputError, Lexicon

    assert MOST_NAMES == 1_000_000
    monkeypatch.setattr("knowfuse.knowledge.lexicon.MOST_NAMES", 3)
    rows = [{"term": name, "definition": "some text"} for name in "abcd"]
    assert len(Lexicon.load(rows[:3])) == 3
    with pytest.raises(InputError, match="over 3 names"):
        Lexicon.load(rows)


SHAPES = {
    "glossary": ("a.csv", "", 'term,definition\nb,some text\na,"{}"\n'),
    "first row": ("a.tsv", "", "{0:.400000}x\t{0:.400000}x\nterm\tdefinition\na\tb\n"),
    "task": ("a.tsv", "--train_file", "text\tlabel\tnote\na\t{0:.300000}x\t{0:.300000}x\n{0:.300000}x\tb\tc\n"),
    "obo": ("a.obo", "", "[Term]\nname: a\ncomment: a{}x\n"),
    "structures": ("a.txt", "--method structure", "称 ⿰禾尔\n的 {}x\n"),
}


@pytest.mark.parametrize(
    "filling", ["1", "a ", " (", " {a=", "[,;", "字。"], ids=["digits", "words", "round", "curly", "marks", "chinese"]
)
@pytest.mark.parametrize("shape", SHAPES)
def test_just_inside_the_limit_no_pattern_takes_forever(shape, filling, tmp_path):
    name, flags, content = SHAPES[shape]
    (tmp_path / name).write_text(content.format(filling * ((LONGEST_CELL - 20) // len(filling))), encoding="utf-8")
    inspect(tmp_path / name, flags).ok()
