import numpy as np
import pytest

from knowfuse import InputError
from knowfuse.vectors import Constraints, TestSets, train
from knowfuse.vectors.joint.stream import BREAK, Stream
from knowfuse.vectors.options import BASES, OBJECTIVES
from tests.vectors.samples import HOMES, KINDS, SYNONYMS, THINGS, TRAITS, constraints, score_of

pytestmark = pytest.mark.any_version
QUICK = {"size": 16, "min_count": 1, "probe_fraction": 0.2}
# It tells nothing about the words, so all that the vectors know is from the constraints.
NOISE = [" ".join(row) for row in np.random.default_rng(0).choice([*THINGS, *KINDS, *HOMES.values()], (2000, 10))]
MEASURES = {
    "related_words": "synonyms",
    "translations": "translations",
    "contrast": "antonyms against synonyms",
    "ordinal": "antonyms against synonyms",
    "related_contexts": "synonyms",
}


@pytest.mark.parametrize("objective", MEASURES)
def test_an_objective_beats_the_control_on_held_out_constraints(objective):
    vectors = train(NOISE, constraints(), objectives=objective, **QUICK)
    assert score_of(vectors, f"held-out {MEASURES[objective]}")["gain_interval"][0] > 0


@pytest.mark.parametrize("method", BASES)
def test_each_base_learns_from_text_and_takes_all_objectives_at_once(method):
    random = np.random.default_rng(0)
    corpus = [
        " ".join(random.choice([kind, *TRAITS[kind], f"{kind}0", f"{kind}1", f"{kind}4"], 10)) for kind in KINDS * 600
    ]
    plain = train(corpus, method=method, **QUICK)
    assert all(word.startswith("bird") for word, _ in plain.nearest("bird", 5))
    mixed, again = (
        train(corpus, constraints(), method=method, objectives=",".join(OBJECTIVES), control=False, **QUICK)
        for _ in range(2)
    )
    assert np.array_equal(mixed.matrix, again.matrix)
    assert not np.allclose(mixed.matrix, plain.matrix, atol=0.01)


def test_the_control_is_the_same_model_without_the_objectives(tmp_path):

    (tmp_path / "rated.txt").write_text("".join(f"bird{at} fish{at} {at}\n" for at in range(20)))
    tests = TestSets.load(tmp_path / "rated.txt")
    plain, joint = (train(NOISE, each, tests, epochs=1, **QUICK) for each in (None, constraints()))
    assert score_of(joint, "rated.txt")["before"] == score_of(plain, "rated.txt")["after"]


def test_the_saved_vectors_have_the_held_out_constraints_and_a_lookup_is_the_figure_to_beat(tmp_path):
    rated = [(*pair, 9) for pair in SYNONYMS[:10]] + [(f"bird{at}", f"tool{at + 1}", 1) for at in range(10)]
    (tmp_path / "rated.txt").write_text("".join("{} {} {}\n".format(*row) for row in rated))
    given = NOISE, Constraints.load(synonyms=SYNONYMS), TestSets.load(tmp_path / "rated.txt")
    scored, whole = (train(*given, epochs=1, **QUICK | {"probe_fraction": each}) for each in (0.2, 0))
    assert np.array_equal(scored.matrix, whole.matrix)
    assert score_of(scored, "held-out synonyms")["model"] == "before_held_out"
    found = score_of(scored, "rated.txt")
    assert (found["model"], found["to_beat"]) == ("saved", "a_lookup_beside_the_old_vectors")
    assert found["gain"] == pytest.approx(found["after"] - found["baseline"])


def test_weights_scale_an_objective_and_a_relation():
    def trained(objectives, **options):
        return train(NOISE, constraints(), objectives=objectives, control=False, epochs=2, **QUICK, **options)

    def share_in_category(vectors):
        return np.mean([vectors.nearest(word, 1)[0][0].startswith(kind) for word, kind in THINGS.items()])

    assert share_in_category(trained("categories")) > 0.6 > share_in_category(trained("categories:0.001"))
    weighted = [trained("related_predictions", relation_weights=each).matrix for each in (None, "is a:1", "is a:0.1")]
    assert [np.array_equal(weighted[0], each) for each in weighted[1:]] == [True, False]


def test_the_knowledges_longer_names_are_one_word_if_they_are_frequent():
    texts = ["Hay fever, and HAY-FEVER.", "a rare name", "a name", "他有高血压", "高血压"]
    stream = Stream.of(texts, ["hay fever", "rare name", "高血压"], 2)
    read = ["|" if at == BREAK else stream.words[at] for at in stream.ids]
    assert read == ["hay fever", "hay fever", "|", "a", "name", "|", "a", "name", "|", "高血压", "|", "高血压", "|"]


def test_a_context_ends_with_its_document():
    stream = Stream([], None, np.array([0, 1, BREAK, 2, 3, 4, BREAK]))
    assert stream.contexts(np.array([0, 3]), 2).tolist() == [[BREAK, BREAK, 1, BREAK], [BREAK, BREAK, 3, 4]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objectives": "related_words,categories"}, "categories has nothing to train on"),
        ({"objectives": "contrast:x"}, "the weight in 'contrast:x' must be a number above 0"),
        ({"objectives": "glue"}, "'glue' is not one of related_words"),
        ({"relation_weights": "synonym:2"}, "only related_predictions has them"),
        ({"objectives": "related_predictions", "relation_weights": "eats:2"}, "'eats' is not one of synonym"),
        ({"min_count": 10**6}, "lower --min_count"),
    ],
)
def test_what_cannot_work_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        train(NOISE, Constraints.load(synonyms=SYNONYMS), **options)
