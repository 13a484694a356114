from random import Random

import pytest

from knowfuse.tokenization.long_answer_answers import (
    END,
    HEADWORD,
    continuous_answers,
    discrete_answers,
    similarity_answers,
    without_headword,
)


def test_short_answers_are_filled_up_with_the_end_token():
    assert discrete_answers("ab", [[1], [2, 3, 4]], 8).ids.tolist() == [[1, END, END, END], [2, 3, 4, END]]


def test_answers_that_start_alike_go_on_with_what_tells_them_apart():
    answers = discrete_answers("abc", [[1, 2, 3, 3, 4], [1, 2, 3, 3, 5], [6, 7, 8]], 2)
    assert answers.ids.tolist() == [[1, 2, 4], [1, 2, 5], [6, 7, END]]


def test_a_word_inside_its_own_sense_becomes_a_sign_unless_nothing_else_is_left():
    assert without_headword([1, 2, 3, 1, 1, 2], [1, 2]) == [HEADWORD, 3, 1, HEADWORD]
    assert without_headword([1, 1], [1]) == [1, 1]


def test_an_answers_number_has_as_many_digits_as_needed():
    assert continuous_answers("ab", [7, 120], 121).ids.tolist() == [[-3, -3, -10], [-4, -5, -3]]


@pytest.mark.parametrize("seed", range(20))
def test_no_two_candidates_ever_get_the_same_tokens(seed):
    random = Random(seed)
    tokens = [random.choices([1, 2], k=random.randint(1, 6)) for _ in range(150)]
    assert len({tuple(row) for row in discrete_answers(tokens, tokens, random.randint(1, 5)).ids.tolist()}) == 150
    assert len({tuple(sorted(row)) for row in similarity_answers(tokens, tokens).ids.tolist()}) == 150
