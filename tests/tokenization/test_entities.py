import pickle
import re
import sys
from random import Random

import pytest
from transformers import AutoTokenizer, DataCollatorWithPadding

from knowfuse import EntityTokenizer, MentionFinder
from knowfuse.knowledge.entities import mentions
from knowfuse.methods.entities.carried import Carried
from knowfuse.methods.entities.marking import MarkingSpeller
from knowfuse.methods.entities.names import tokenizer_tables
from knowfuse.methods.vocabulary import as_tokenizer
from knowfuse.tokenization.plain_text import plain_copy
from tests.methods.entities.samples import knowledge_of

NAMES = ["hay fever", "fever", "fever toe", "chronic kidney disease", "苹果", "bat", "BAT", "mask"]


@pytest.fixture(scope="module")
def base(tiny_bert):
    return AutoTokenizer.from_pretrained(tiny_bert)


def with_names(base, names):
    tokenizer, carried = (
        as_tokenizer(EntityTokenizer, plain_copy(base), base),
        Carried.of(knowledge_of([("a", "b", "c")])),
    )
    carried.ids, carried.names = [str(at) for at in range(len(names))], names
    tokenizer.tables = tokenizer_tables(carried, max_candidates=len(names))
    return tokenizer


@pytest.fixture(scope="module")
def tokenizer(base, tmp_path_factory):
    with_names(base, NAMES).save_pretrained(folder := tmp_path_factory.mktemp("tokenizer"))
    return EntityTokenizer.from_pretrained(folder)


def marked(tokenizer, ids, types):
    """Each mention's tokens, its name's first entity, and its segment."""
    found, (starts, entities) = [], tokenizer.tables["candidates"]
    for token, kind in zip(tokenizer.convert_ids_to_tokens(list(ids)), map(int, types), strict=True):
        if kind // 2 % 2 or (kind > 1 and not found):
            found.append((token, NAMES[entities[starts[(kind // 2 - 1) // 2]]], kind % 2))
        elif kind > 1:
            found[-1] = (f"{found[-1][0]} {token}", *found[-1][1:])
    return found


def marks_in(tokenizer, *texts, **settings):
    encoded = tokenizer(*texts, **settings)
    return marked(tokenizer, encoded["input_ids"], encoded["token_type_ids"])


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_what_the_mention_finder_finds(base, seed):
    random = Random(seed)
    parts = [
        "a",
        "B",
        "ab",
        "É",
        "e\u0301",
        "Ａ",
        "1",
        "水",
        "果",
        "ก",
        "한",
        "Σ",
        " ",
        " ",
        "  ",
        "-",
        "’",
        "(",
        "_",
        "\n",
        "\0",
    ]

    def text(longest):
        return "".join(random.choices(parts, k=random.randint(1, longest)))

    names = [text(4) for _ in range(200)]
    tokenizer, finder = with_names(base, names), MentionFinder(zip(names, range(len(names)), strict=True))
    texts = [text(30) for _ in range(100)]
    expected = [[each[:3] for each in finder.find(text)] for text in texts]
    assert any(expected)
    assert expected == [
        [(each["start"], each["end"], tuple(sorted(int(at["id"]) for at in each["entities"]))) for each in found]
        for found in map(tokenizer.find_entities, texts)
    ]


def test_the_saved_rules_hold_for_every_character():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    folded = "".join(map(mentions._fold_character.__wrapped__, everything))
    assert everything.translate(str.maketrans(*mentions.folds())) == folded
    in_words = list(filter(mentions._is_word_part.__wrapped__, everything))
    assert re.findall(f"[{mentions.word_characters()}]", everything) == in_words


@pytest.mark.parametrize(
    "settings", [{}, {"padding": True, "padding_side": "left"}, {"truncation": True, "max_length": 6}]
)
def test_all_but_the_token_types_is_the_backbones(tokenizer, base, settings):
    texts = ["Hay-fever, 苹果 and a bat", ""], ["the chronic kidney disease", "flu"]
    ours, theirs = (each(*texts, return_offsets_mapping=True, **settings) for each in (tokenizer, base))
    assert ours["token_type_ids"] != theirs["token_type_ids"]
    assert {**ours, "token_type_ids": [[at % 2 for at in row] for row in ours["token_type_ids"]]} == dict(theirs)


def test_text_with_no_name_is_encoded_as_by_the_backbone(tokenizer, base):
    assert dict(tokenizer("feverish bats", "the toe")) == dict(base("feverish bats", "the toe"))


def test_of_overlapping_names_the_leftmost_and_longest_is_marked(tokenizer):
    assert marks_in(tokenizer, "hay fever toe, fever toe fever fever") == [
        ("hay fever", "hay fever", 0),
        ("fever toe", "fever toe", 0),
        ("fever", "fever", 0),
        ("fever", "fever", 0),
    ]


def test_no_mention_spans_two_texts_and_each_keeps_its_segment(tokenizer):
    assert marks_in(tokenizer, "a BAT and hay", "fever") == [("bat", "BAT", 0), ("fever", "fever", 1)]


def test_a_mention_that_is_cut_stays_itself(tokenizer):
    cut = {"truncation": True, "max_length": 4}
    assert marks_in(tokenizer, "the fever toe", **cut) == [("fever", "fever toe", 0)]
    windows = tokenizer("the hay fever and", return_overflowing_tokens=True, **cut)
    assert [marked(tokenizer, *row) for row in zip(windows["input_ids"], windows["token_type_ids"], strict=True)] == [
        [("hay", "hay fever", 0)],
        [("fever", "hay fever", 0)],
    ]


@pytest.mark.parametrize("words", [["a", "Hay", "-", "fever", ",", "苹", "果"], ["a", "Hay-fever,", "苹果"]])
def test_words_give_the_marks_of_their_text(tokenizer, words):
    expected = tokenizer("a Hay-fever, 苹果")["token_type_ids"]
    assert tokenizer(words, is_split_into_words=True)["token_type_ids"] == expected
    assert tokenizer([["bat"], words], is_split_into_words=True)["token_type_ids"][1] == expected
    pair = tokenizer(["bat"], words, is_split_into_words=True)
    assert pair["token_type_ids"] == tokenizer("bat", "a Hay-fever, 苹果")["token_type_ids"]


@pytest.mark.parametrize("kind", ["pt", "np"])
def test_tensors_collators_and_copies_keep_the_marks(tokenizer, kind):
    texts = ["a bat", "the chronic kidney disease"]
    expected = DataCollatorWithPadding(tokenizer)(list(map(tokenizer, texts)))["token_type_ids"].tolist()
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert copy(texts, padding=True, return_tensors=kind)["token_type_ids"].tolist() == expected
    assert tokenizer(texts[1], return_tensors=kind)["token_type_ids"].tolist() == expected[1:]


def test_a_large_batch_is_marked_as_its_texts_are_and_a_wrong_one_gets_the_stock_error(tokenizer):
    texts = [f"{'the ' * at}hay fever" for at in range(99)]
    assert tokenizer(texts)["token_type_ids"] == [tokenizer(text)["token_type_ids"] for text in texts]
    with pytest.raises(ValueError, match="batch length"):
        tokenizer(texts, texts[1:])


def test_training_marks_as_the_tokenizer_does(tokenizer):
    text, spell = "Hay-fever, 苹果 and a BAT in a bat", MarkingSpeller(tokenizer, 32)
    for ids in (spell(text), pickle.loads(pickle.dumps(spell.tokens(text).ids))):
        assert [getattr(each, "token_type", 0) for each in spell.row(ids).ids] == tokenizer(text)["token_type_ids"]
