from dataclasses import replace

import numpy as np
import pytest
import torch

from knowfuse import Corpus, InputError, KnowledgeBase
from knowfuse.figures import score_notes
from knowfuse.vectors import TextEncoder, Vectors, align, embed, encode
from knowfuse.vectors.bridging.bridge import Bridge
from knowfuse.vectors.bridging.evidence import HEAD_MARK, MOST_PASSAGES, TAIL_MARK, Evidence
from knowfuse.vectors.bridging.reading import PADDING, WordReader
from knowfuse.vectors.options import ENCODERS, AlignOptions
from knowfuse.vectors.scores.entities import held_out_entities
from tests.vectors.samples import ENTITIES, LINKED, SENTENCES, THINGS, TRIPLES, knowledge, score_of

pytestmark = pytest.mark.any_version
CORPUS = [*({"text": each} for each in SENTENCES), *LINKED]
HELD = {"probe_fraction": 0.3}
MEASURES = {
    "names": "held-out entities, by name",
    "descriptions": "held-out entities, by description",
    "contexts": "held-out entities, by a context",
    "anchors": "held-out entities, by a link's context",
    "relation_mentions": "relations of held-out entities, from a sentence",
}


@pytest.mark.parametrize("method", MEASURES)
def test_each_alignment_beats_chance_and_leaves_the_words(words, entities, method):
    given = entities.matrix.copy()
    aligned = align(words, entities, knowledge(), CORPUS, method=method, **HELD)
    found = score_of(aligned, MEASURES[method])
    assert found["after"] > found["baseline"]
    assert found["gain"] == pytest.approx(found["after"] - max(found["before"] or 0, found["baseline"]))
    assert aligned.keys == words.keys + entities.keys
    assert np.array_equal(aligned.matrix[: len(words)], words.matrix)
    assert np.array_equal(entities.matrix, given)
    assert [step["family"] for step in aligned.report["history"]] == ["embed", "align"]


@pytest.mark.parametrize(
    ("function", "method"), [(align, "names,descriptions"), (lambda *args, **own: encode(*args, **own)[0], "gated")]
)
def test_the_text_of_held_out_entities_is_trained_on_only_after_the_trial(
    words, entities, function, method, monkeypatch
):
    scored, whole = (
        function(words, entities, knowledge(), method=method, epochs=1, probe_fraction=each) for each in (0.3, 0)
    )
    assert np.array_equal(scored.matrix, whole.matrix)
    assert {each["model"] for each in scored.report["scores"]} == {"before_held_out"}

    # The result is then the trial's.
    monkeypatch.setattr(Bridge, "hold_nothing_out", lambda bridge: None)
    ids = knowledge().entities["id"].to_pylist()
    held = set(np.array(ids)[held_out_entities(ids, AlignOptions(**HELD))])

    def result(changed):
        nodes = [
            {"id": row["name"], **row} | ({"name": "one", "description": "a thing"} if changed(row["name"]) else {})
            for row in ENTITIES
        ]
        nodes += [{"id": id, "name": id} for id in ids if id not in THINGS]
        return function(words, entities, KnowledgeBase.load(TRIPLES, nodes), method=method, epochs=1, **HELD).matrix

    plain = result(lambda name: False)
    assert np.array_equal(plain, result(held.__contains__))
    assert not np.array_equal(plain, result(lambda name: name not in held))


@pytest.mark.parametrize("method", ENCODERS)
def test_each_encoder_ranks_unseen_entities_above_chance_and_is_saved(words, entities, method):
    placed, encoder = encode(words, entities, knowledge(), CORPUS, method=method, hidden_size=16, epochs=40, **HELD)
    assert {each["after"] > each["baseline"] for each in placed.report["scores"]} == {True}
    assert np.array_equal(placed.matrix, entities.matrix) == (method != "gated")
    encoder.save("encoder.safetensors")
    texts = ["[HEAD] lives in [TAIL]", "a bird, and [TAIL] is a fishish0 [HEAD] one"]
    together = TextEncoder.load("encoder.safetensors").encode(texts)
    np.testing.assert_allclose(together, np.concatenate([encoder.encode([text]) for text in texts]), atol=1e-5)
    if method == "relation_sentences":
        assert placed.nearest(together[0], 1, "RELATION/")[0][0] == "RELATION/lives in"


def test_without_training_words_place_an_entity_among_its_neighbours():
    """Each thing's name is near to that of its one neighbour, so the words alone link all that are held out."""
    words = Vectors.load({f"{kind}{at}": row for at, row in enumerate(np.eye(40).tolist()) for kind in "ab"})
    pairs = [{"head": f"a{at}", "relation": "r", "tail": f"b{at}"} for at in range(40)]
    graph = KnowledgeBase.load(pairs)
    ids = graph.entities["id"].to_pylist()
    held = [id[1:] for id in np.array(ids)[held_out_entities(ids, AlignOptions())]]
    assert len(set(held)) == len(held) == 4
    entities = embed(graph, size=4, epochs=1, probe_fraction=0)
    for vectors in (
        align(words, entities, graph, method="names", epochs=1),
        encode(words, entities, graph, epochs=1)[0],
    ):
        (found,) = vectors.report["scores"]
        assert (found["before"], found["gain"] <= 0) == (1, True)
        assert "has no gain" in score_notes(vectors.report)[0]


def test_an_entity_without_a_vector_gets_one_from_its_text(words, entities):
    new = {"name": "dodo", "type": "bird", "description": "a birdish0 and birdish1 one"}
    graph = KnowledgeBase.load([*TRIPLES, {"head": "dodo", "relation": "is a", "tail": "thing"}], [*ENTITIES, new])
    placed, _ = encode(words, entities, graph, hidden_size=16, epochs=40)
    assert placed.keys == [*entities.keys, "ENTITY/dodo"]
    assert all(key.startswith("ENTITY/bird") for key, _ in placed.nearest("ENTITY/dodo", 3))


def test_the_score_says_whether_the_graphs_vectors_have_seen_the_entities(words, entities):
    without = embed(knowledge(), size=12, epochs=2, hold_out_entities=True, **HELD)
    seen, unseen = (encode(words, each, knowledge(), epochs=1, **HELD).vectors for each in (entities, without))
    assert [each.report["scores"][0]["name"].endswith("have seen") for each in (seen, unseen)] == [True, False]
    assert (sorted(unseen.keys), unseen.report["entities_from_text"]) == (sorted(entities.keys), 39)


def test_a_passage_that_a_held_out_entity_shares_with_a_namesake_is_not_trained_on(words, entities):
    nodes = [{**row, "aliases": "twin" if row["name"] in ("bird0", "fish0") else ""} for row in ENTITIES]
    graph, corpus = KnowledgeBase.load(TRIPLES, nodes), ["a twin lives", "one fish0"]
    bridge = Bridge(words, entities, graph, corpus, AlignOptions(), ["contexts"])
    bridge.is_held[:] = np.array(bridge.ids) == "bird0"
    assert [[words.keys[at] for at in text if at != PADDING] for text in bridge.trained("contexts").texts] == [["one"]]


def test_attention_weighs_an_entitys_texts_and_passes_over_padding(words):
    encoder = TextEncoder(words, "attention_lstm", 8, 3, 1.0)
    encoder.attention.query.data = torch.ones(8)
    states, is_text = torch.randn(1, 3, 8), torch.tensor([[True, True, False]])
    weights = states[0, :2].sum(1).exp()
    torch.testing.assert_close(encoder.attention(states, is_text)[0], weights @ states[0, :2] / weights.sum())


def test_what_the_corpus_says_about_each_entity(words):
    link = {"text": "a thing lives", "links": [{"start": 2, "end": 7, "id": "fish1"}]}
    corpus = [{"text": "One BIRD is a bird0, unheard. In birdland"}, link, *[{"text": "tool0 lives"}] * 50]
    graph = knowledge()
    sought, is_held = ["contexts", "references", "anchors", "pairs"], np.zeros(len(graph.entities), bool)
    evidence = Evidence(graph, WordReader(words), Corpus.load(corpus), 0, sought, is_held)
    spelled = dict(enumerate(words.keys)) | {HEAD_MARK: "HEAD", TAIL_MARK: "TAIL"}

    def found(kind, name):
        own = (text for about, text in zip(*evidence[kind], strict=True) if graph.name(about[0]) == name)
        return [" ".join(spelled[at] for at in text if at != PADDING) for text in own]

    assert found("contexts", "bird0") == ["one bird is a in birdland"]
    assert found("references", "bird0") == ["one bird is a bird0 in birdland"]
    assert found("anchors", "fish1") == ["a lives"]
    assert found("references", "fish1") == ["a thing lives"]
    assert found("pairs", "bird0") == ["one TAIL is a HEAD in birdland"]
    assert found("contexts", "tool0") == ["lives"] * MOST_PASSAGES


def test_what_cannot_work_is_refused(words, entities):
    of_rgcn = replace(entities, report={"history": [{"family": "embed", "method": "rgcn"}]})
    for inputs, options, cause in [
        ((words, entities, knowledge()), {"method": "contexts"}, "contexts needs --corpus"),
        ((words, entities, knowledge(), SENTENCES), {"method": "anchors"}, "the corpus has no links"),
        ((words, entities, TRIPLES), {"method": "descriptions"}, "no entity has a description"),
        ((words, words, knowledge()), {}, "keys such as 'bird0', and needs 'ENTITY/bird'"),
        ((entities, words, knowledge()), {}, "has only entities"),
        ((words, of_rgcn, knowledge()), {}, "were made by rgcn"),
        ((Vectors.load({"高": [1]}), entities, knowledge()), {}, "no entity's name has a word with a vector"),
    ]:
        with pytest.raises(InputError, match=cause):
            align(*inputs, **options)
