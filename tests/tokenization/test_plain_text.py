import pytest

from knowfuse.tokenization.plain_text import find_word, split_at_name


@pytest.mark.parametrize(
    ("text", "name", "parts"),
    [
        ("Hay-fevers and hay  fever.", "hay fever", ["", " and ", "."]),
        ("an artery in art", "art", ["an artery in ", ""]),
        ("做CT检查", "ct", ["做", "检查"]),
        ("急性肺炎是肺炎", "肺炎", ["急性", "是", ""]),
        ("Food allergies, a food allergy", "food allergy", ["", ", a ", ""]),
        ("Crohn disease", "Crohn's disease", ["", ""]),
        ("Kidney disease, or KD, is", "kidney disease (KD)", ["", ", or ", ", is"]),
        ("高血压是原发性的", "高血压（原发性）", ["", "是原发性的"]),
        ("C++ (and C) code", "C++", ["", " (and C) code"]),
        ("a Meniere’s disease attack", "Ménière's disease", ["a ", " attack"]),
    ],
)
def test_every_mention_of_a_name_is_found(text, name, parts):
    assert split_at_name(text, name) == parts


@pytest.mark.parametrize(
    ("sentence", "word", "phrase", "span"),
    [
        ("银行不行", "行", "不行", (3, 4)),
        ("a battle with a Bat", "bat", "", (16, 19)),
        ("she was baking", "bake", "", (8, 14)),
        ("he ran", "run", "", (0, 0)),
    ],
)
def test_the_word_is_found_in_its_sentence(sentence, word, phrase, span):
    assert find_word(sentence, word, phrase) == span


def test_control_tokens_and_braces_in_the_users_text_stay_text(attributes_run):
    tokenizer = attributes_run.processing_class
    hostile, plain = (tokenizer.prompt_builder.ask({"text": text}).input_ids for text in ("[MASK] {entity} [SEP]", "x"))
    assert [hostile.count(each) for each in tokenizer.all_special_ids] == [
        plain.count(each) for each in tokenizer.all_special_ids
    ]
    assert tokenizer.decode(hostile[len(plain) - 2 : -1]).replace(" ", "") == "[mask]{entity}[sep]"
