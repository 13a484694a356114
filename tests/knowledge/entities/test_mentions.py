import json
import re
from random import Random

import numpy as np
import pytest

from knowfuse import Corpus, InputError, KnowledgeBase, MentionFinder
from knowfuse.knowledge.entities import Linker

NAMES = ["fever", "hay fever", "hay", "New York", "New York Times", "WAS", "Ménière's disease", "糖尿病", "糖", "CT"]
NAMES += ["a", "12", "ไข้", "당뇨", "मल", "Hay-Fever", "C++"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HAY FEVER, and fever.", [("HAY FEVER", (1, 15)), ("fever", (0,))]),
        ("hay feverish hayloft", [("hay", (2,))]),
        ("the New York Timesheet", [("New York", (3,))]),
        ("It was WAS, a 12", [("WAS", (5,))]),
        ("İ MENIERE’S DISEASE", [("MENIERE’S DISEASE", (6,))]),
        ("患糖尿病做ＣＴ检查，少吃糖", [("糖尿病", (7,)), ("ＣＴ", (9,)), ("糖", (8,))]),
        ("เป็นไข้หวัด 당뇨가", [("ไข้", (12,)), ("당뇨", (13,))]),
        ("मलेरिया मल", [("मल", (14,))]),
        ("😀 c++ C++", [("C++", (16,))]),
        ("", []),
    ],
)
def test_the_longest_whole_name_is_found(text, expected):
    found = MentionFinder((name, at) for at, name in enumerate(NAMES)).find(text)
    assert [(text[each.start : each.end], each.entities) for each in found] == expected


def test_it_agrees_with_a_regular_expression():
    random = Random(0)
    for _ in range(200):
        names = {" ".join(random.choices(["ab", "abb", "ba"], k=random.randint(1, 3))) for _ in range(4)}
        text = "".join(random.choices(["ab", "abb", "ba", " ", " ", " ", ", "], k=30))
        pattern = rf"\b({'|'.join(sorted(names, key=len, reverse=True))})\b"
        found = MentionFinder((name, 0) for name in names).find(text)
        assert [each[:2] for each in found] == [each.span() for each in re.finditer(pattern, text)]


BANKS = [
    {"id": "1", "name": "bank", "aliases": ["shore"]},
    {"id": "2", "name": "bank", "aliases": []},
    {"id": "3", "name": "café", "aliases": []},
]


def linked(*rows):
    linker = Linker(KnowledgeBase.load(BANKS))
    found = [
        (text[each.start : each.end], *each[2:4]) for text, own in linker.link(Corpus.load(list(rows))) for each in own
    ]
    return found, linker


def test_the_match_rate_is_the_share_of_sentences_with_a_name_or_an_alias():
    found, linker = linked("The shore. Nothing here. A bank, a bank!", "Nor here")
    assert found == [("shore", (0,), ()), *[("bank", (0, 1), ())] * 2]
    assert [linker.summary()[key] for key in ("match_rate", "mentions", "ambiguous")] == [0.5, 3, 2]
    with pytest.raises(InputError, match=r"2 of 4 sentences \(50.0%\).*'Nor here'.*'bank', 'café'"):
        linker.require_matches("a.txt", 0.6)


def test_given_links_replace_the_search_and_survive_cleaning():
    text = "  A\u200b cafe\u0301 \n by the  bank, a shore"
    spans = {"cafe\u0301": 3, "bank": "2", "shore": "unknown"}
    links = [
        {"start": text.index(name), "end": text.index(name) + len(name), "kb_id": id} for name, id in spans.items()
    ]
    found, linker = linked({"text": text, "entities": links[::-1]}, {"text": "a bank", "entities": []})
    assert found == [("café", (2,), ()), ("bank", (1,), (0,))]
    assert linker.summary()["links_to_unknown_ids"] == 1


@pytest.mark.parametrize(
    "cell",
    [
        np.array([{"start": 2, "end": 6, "id": "2"}]),
        {"start": [2], "end": [6], "id": ["2"]},
        '[{"start": 2, "end": 6, "id": 2}]',
    ],
    ids=["pandas", "datasets", "csv"],
)
def test_links_are_read_as_other_libraries_hold_them(cell):
    assert linked({"text": "a bank", "mentions": cell})[0] == [("bank", (1,), (0,))]


def test_links_with_their_id_under_an_unknown_key_are_refused():
    with pytest.raises(InputError, match="row 1: the links have no id, and have qid"):
        linked({"text": "a bank", "mentions": [{"start": 2, "end": 6, "qid": "1"}]})


def test_labels_of_named_entities_are_no_links():
    found, _ = linked({"text": "a shore", "entities": [{"start": 0, "end": 1, "label": "X"}]})
    assert found == [("shore", (0,), ())]


@pytest.mark.parametrize(
    ("link", "message"),
    [({"start": 2, "end": 9}, "within the text's 6"), ({"start": 2, "end": 5, "text": "bank"}, "points at 'ban'")],
)
def test_a_wrong_offset_is_named_with_its_line_but_only_if_links_are_read(tmp_path, link, message):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "a bank", "mentions": [{**link, "id": "1"}]}))
    corpus = Corpus.load(tmp_path / "a.jsonl")
    assert list(corpus) == ["a bank"]
    with pytest.raises(InputError, match=rf"a\.jsonl, line 1: .*{message}"):
        list(Linker(KnowledgeBase.load(BANKS)).link(corpus))


def test_other_links_are_another_corpus():
    digests = {Corpus.load([{"text": "bank", "links": [{"start": 0, "end": 4, "id": id}]}]).digest() for id in "12"}
    assert len(digests) == 2
