from unittest import mock

import numpy as np
import pytest
import torch

from knowfuse import InputError
from knowfuse.vectors import Constraints, TestSets, Vectors, refine
from knowfuse.vectors.options import REFINEMENTS
from knowfuse.vectors.refining import neighbours
from knowfuse.vectors.refining.retrofitting import retrofit
from knowfuse.vectors.table import lengths, unit
from tests.samples import shared_file
from tests.vectors.samples import ANTONYMS, SYNONYMS, constraints, score_of

pytestmark = pytest.mark.any_version


@pytest.mark.parametrize("preservation", [0.05, 1, 7, 1e6])
def test_retrofitting_equals_the_closed_form(preservation):
    random = np.random.default_rng(0)
    start = random.normal(size=(12, 4)).astype(np.float32)
    pairs = np.array([(0, 1), (1, 0), (1, 2), (2, 0), (2, 3), (4, 5), (6, 7), (6, 8), (6, 9)])
    links = np.zeros((12, 12))
    links[tuple(pairs.T)] = links[tuple(pairs.T[::-1])] = 1
    # Where the gradient of eq. 18 and 19 is zero: (a D + D - A) q = a D q0.
    anchors = np.diag(preservation * np.maximum(links.sum(1), 1))
    solved = np.linalg.solve(anchors + np.diag(links.sum(1)) - links, anchors @ start)
    np.testing.assert_allclose(retrofit(start, pairs, preservation), solved, atol=1e-4)
    given = Vectors.load(dict(zip("abcdefghijkl", start, strict=True)))
    named = Constraints.load(synonyms=[[given.keys[at] for at in pair] for pair in pairs])
    refined = refine(given, named, method="retrofitting", preservation=preservation, probe_fraction=0)
    np.testing.assert_allclose(refined.matrix, solved, atol=1e-4)


@pytest.mark.parametrize("method", REFINEMENTS)
def test_each_method_helps_on_held_out_pairs_repeats_itself_and_leaves_its_input(words, method):
    before, state = words.matrix.copy(), torch.get_rng_state()
    pairs = Constraints.load(synonyms=SYNONYMS, antonyms=ANTONYMS)
    refined, again = (refine(words, pairs, method=method, probe_fraction=0.2) for _ in range(2))
    uses_antonyms = method not in ("retrofitting", "skip_gram")
    held = score_of(refined, "held-out antonyms against synonyms" if uses_antonyms else "held-out synonyms")
    assert held["after"] > held["before"]
    assert refined.keys == words.keys
    assert np.array_equal(refined.matrix, again.matrix)
    assert np.array_equal(words.matrix, before)
    assert torch.equal(state, torch.get_rng_state())
    assert np.array_equal(refined["lives"], words["lives"]) == (method != "explicit_retrofitting")
    if method != "retrofitting":
        np.testing.assert_allclose(lengths(refined.matrix), lengths(before), rtol=1e-5)


@pytest.mark.parametrize("method", ["counter_fitting", "attract_repel", "explicit_retrofitting"])
@pytest.mark.parametrize(("kind", "sign"), [("synonyms", 1), ("antonyms", -1)])
def test_one_pair_is_enough_beside_a_vector_of_zeros(method, kind, sign):
    given = Vectors.load({"a": [1, 0.5], "b": [0, 1], "pad": [0, 0], "c": [-1, 0.2]})
    refined = refine(given, Constraints.load(**{kind: [("a", "b"), ("a", "pad")]}), method=method)
    assert sign * (unit(refined["a"]) @ unit(refined["b"]) - unit(given["a"]) @ unit(given["b"])) > 0
    assert not refined["pad"].any()


def test_neighbours_are_found_a_block_at_a_time():
    directions, words = (
        torch.from_numpy(unit(np.random.default_rng(0).normal(size=(50, 4)))).float(),
        torch.arange(3, 40),
    )
    with mock.patch.object(neighbours, "CELLS_AT_ONCE", 250), mock.patch("torch.mm", wraps=torch.mm) as product:
        cosines, rows = neighbours.nearest_words(directions, words, 3)
    expected = (directions @ directions.T).fill_diagonal_(-2)[words].topk(3)
    assert torch.equal(rows, expected.indices)
    torch.testing.assert_close(cosines, expected.values)
    assert max(len(call.args[0]) for call in product.call_args_list) == 5


def test_counter_fitting_takes_a_words_near_neighbours_along():
    given = Vectors.load({"a": [1, 0, 0], "b": [0, 1, 0], "near a": [1, 0, 0.2], "far": [0, 0, 1]})
    refined = refine(given, Constraints.load(synonyms=[("a", "b")]), method="counter_fitting")
    assert refined["near a"][1] > 0.2
    assert np.array_equal(refined["far"], given["far"])


def test_counter_fitting_parts_antonyms_that_were_near():
    given = Vectors.load({"east": [1, 0.1], "west": [1, -0.1]})
    refined = refine(given, Constraints.load(antonyms=[("east", "west")]), method="counter_fitting")
    assert refined["east"] @ refined["west"] <= 0


def test_the_vectors_have_the_pairs_that_were_held_out_for_the_score(words):
    scored, whole = (refine(words, constraints(), probe_fraction=each) for each in (0.2, 0))
    assert np.array_equal(scored.matrix, whole.matrix)
    assert (len(scored.report["scores"]), whole.report["scores"]) == (2, [])


def test_with_unseen_words_no_constraint_names_a_test_word(words, tmp_path):
    (tmp_path / "rated.txt").write_text("".join(f"bird{at} bird{at + 4} {at}\n" for at in range(10)))
    tests = TestSets.load(tmp_path / "rated.txt")
    seen, unseen = (refine(words, constraints(), tests, unseen_words=each) for each in (False, True))
    assert score_of(seen, "rated.txt, unseen words")["n"] == 0
    assert not np.array_equal(seen["bird0"], words["bird0"])
    assert all(np.array_equal(unseen[f"bird{at}"], words[f"bird{at}"]) for at in range(14))


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ({"antonyms": ANTONYMS}, {"method": "retrofitting"}, "retrofitting needs --synonyms"),
        ({"synonyms": [("大", "巨")]}, {}, r"there are vectors for \['bird0'.*constraints on \['大', '巨'\]"),
        ({"synonyms": SYNONYMS}, {"unseen_words": True}, "--unseen_words must be given with --similarity"),
        ({"synonyms": SYNONYMS}, {"method": "retrofitting", "epochs": 3}, "solved exactly"),
        ({"synonyms": SYNONYMS}, {"method": "sgd"}, "--method must be one of retrofitting"),
    ],
)
def test_what_cannot_work_is_refused(words, given, options, cause):
    with pytest.raises(InputError, match=cause):
        refine(words, Constraints.load(**given), **options)


@pytest.mark.parametrize(
    ("method", "unseen", "gain"),
    [
        ("counter_fitting", False, 0.15),
        ("attract_repel", False, 0.15),
        ("retrofitting", False, 0),
        ("explicit_retrofitting", True, 0),
    ],
)
def test_simlex_rises_on_the_glove_sample(method, unseen, gain):
    synonyms, *antonyms = (
        shared_file(f"lexical_constraints/{name}.txt")
        for name in ("ppdb_synonyms", "ppdb_antonyms", "wordnet_antonyms")
    )
    tests, glove = (
        TestSets.load(shared_file("wordsim/SimLex-999.txt")),
        shared_file("vectors_en/glove.6B.50d-relativized.txt"),
    )
    refined = refine(glove, Constraints.load(None, synonyms, antonyms), tests, method=method, unseen_words=unseen)
    found = score_of(refined, "SimLex-999.txt")
    assert (found["n"], found["total"]) == (372, 999)
    assert found["after"] - found["before"] > gain
