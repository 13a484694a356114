"""Each loss against its formula, worked out here on plain numbers."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import tensor

from knowfuse.vectors.bridging import alignment_terms, encoding_terms
from knowfuse.vectors.descent import RowAdagrad, RowDescent, seeded, trained_table
from knowfuse.vectors.joint import bases, objectives
from knowfuse.vectors.joint.stream import BREAK, Stream
from knowfuse.vectors.losses import Predictions, Translations
from knowfuse.vectors.pairs import Pairs
from knowfuse.vectors.refining import attract_repel, counter_fitting, explicit

pytestmark = pytest.mark.any_version
W, C, R, OLD = np.random.default_rng(0).normal(size=(4, 8, 3)).astype(np.float32)
words, contexts, relations = (trained_table(each) for each in (W, C, R))
PAIRS = np.array([(a, b) for a in range(4) for b in range(4, 8)])
TRIPLES = np.array([[0, 0, 1], [2, 1, 3], [4, 0, 5], [0, 1, 6]])
WRONG_ENDS = np.array([[7, 1], [2, 6], [4, 0], [3, 6]])


def cos(u, v):
    return float(u @ v) / math.sqrt(float(u @ u) * float(v @ v))


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def l1(v):
    return sum(map(abs, v))


def l2(v):
    return math.sqrt(sum(each**2 for each in v))


def minus_log_p(query, right, wrong):
    return -math.log(sigmoid(query @ right)) - sum(math.log(sigmoid(-query @ each)) for each in wrong)


def check(term, drawn, expected):
    assert any(expected)
    assert term.loss(*map(torch.as_tensor, drawn)).tolist() == pytest.approx(expected, abs=1e-4)


def test_counter_fitting():
    check(counter_fitting.SynonymAttract(PAIRS, words), PAIRS.T, [1 - cos(W[a], W[b]) for a, b in PAIRS])
    check(counter_fitting.AntonymRepel(PAIRS, words), PAIRS.T, [max(0, cos(W[a], W[b])) for a, b in PAIRS])
    drifts = [max(0, cos(OLD[a], OLD[b]) - cos(W[a], W[b])) for a, b in PAIRS]
    check(counter_fitting.SpacePreservation(PAIRS, words, tensor(OLD)), PAIRS.T, drifts)


def test_attract_repel():
    rivals = (PAIRS + 1) % 4 + [0, 4]
    sides = [[(W[a], W[b], W[s]), (W[b], W[a], W[t])] for (a, b), (s, t) in zip(PAIRS, rivals, strict=True)]
    attract = [sum(max(0, 0.6 + cos(w, rival) - cos(w, partner)) for w, partner, rival in each) for each in sides]
    repel = [sum(max(0, 0.1 + cos(w, partner) - cos(w, rival)) for w, partner, rival in each) for each in sides]
    check(attract_repel.AgainstRivals(PAIRS, words, 1, 0.6), [PAIRS, rivals], attract)
    check(attract_repel.AgainstRivals(PAIRS, words, -1, 0.1), [PAIRS, rivals], repel)
    moves = [l2(W[a] - OLD[a]) ** 2 + l2(W[b] - OLD[b]) ** 2 for a, b in PAIRS]
    check(attract_repel.Anchoring(PAIRS, words, tensor(OLD)), PAIRS.T, moves)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_rival_is_mostly_the_hardest_word_and_never_the_pairs_own(sign):
    pairs = np.arange(8).reshape(4, 2)
    term = attract_repel.AgainstRivals(pairs, words, sign, 0)
    with seeded(0):
        rivals = torch.stack([term.draw(term.examples)[1] for _ in range(100)]).flatten(1)
    for word, own in enumerate(rivals.T):
        others = set(range(8)) - set(pairs[word // 2])
        assert set(own.tolist()) <= others
        assert own.mode().values == max(others, key=lambda other: sign * cos(W[word], W[other]))


@pytest.mark.parametrize("distance", [0, 2])
def test_explicit_retrofitting(distance):
    term = explicit.Distances(PAIRS, distance, words, tensor(OLD), None, 0.3)
    linked = (1 - cos(W[0], W[1]) - distance) ** 2
    kept = np.mean([(cos(W[a], W[b]) - cos(OLD[a], OLD[b])) ** 2 for a, b in [(0, 2), (0, 3), (1, 4), (1, 5)]])
    moved = np.mean([1 - cos(OLD[at], W[at]) for at in range(6)])
    check(term, [[[0, 1]], [[[2, 3], [4, 5]]]], [linked + kept + 0.3 * moved])


def test_predictions_as_in_skip_gram_related_words_anchors_and_contexts():
    expected = [minus_log_p(W[0], C[1], C[[2, 3]]), minus_log_p(W[4], C[5], C[[6, 0]])]
    check(Predictions(PAIRS, words, contexts), [[0, 4], [1, 5], [[2, 3], [6, 0]]], expected)


def test_related_predictions():
    material = SimpleNamespace(
        inputs=words, outputs=contexts, window=1, stream=Stream([], np.ones(8), np.array([0, 2, BREAK]))
    )
    term = objectives.RelatedPredictions(TRIPLES, tensor([1, 0.5]), material)
    expected = 0.5 * minus_log_p((W[1] + W[2]) / 2, C[3], C[[4, 5]])
    check(term, [[[1, BREAK, 2, BREAK]], [1], [3], [[4, 5]]], [expected])
    assert [each.tolist() for each in term.draw(term.examples[:2])[:3]] == [[[BREAK, 2], [0, BREAK]], [0, 1], [1, 3]]


@pytest.mark.parametrize(("norm", "length"), [(1, l1), (2, l2)])
def test_translations(norm, length):
    rows = zip(TRIPLES, WRONG_ENDS, strict=True)
    expected = [max(0, 1 + length(W[h] + R[r] - W[t]) - length(W[a] + R[r] - W[b])) for (h, r, t), (a, b) in rows]
    check(Translations(TRIPLES, words, relations, 1, norm), [*TRIPLES.T, *WRONG_ENDS.T], expected)


def test_categories_contrast_ordinal_and_related_contexts():
    centred = [each / l2(each) for each in W - W.mean(0)]
    check(objectives.Categories(PAIRS, words), PAIRS.T, [l2(centred[a] - centred[b]) for a, b in PAIRS])
    for sign in (1, -1):
        expected = [-math.log(sigmoid(sign * 5 * cos(W[a], W[b]))) for a, b in PAIRS]
        check(objectives.Contrast(PAIRS, sign, words), PAIRS.T, expected)
    check(objectives.Ordinal(PAIRS, None, words), [[0], [1], [2]], [sigmoid(5 * (cos(W[0], W[2]) - cos(W[0], W[1])))])
    check(objectives.RelatedContexts(PAIRS, words, contexts), PAIRS.T, [l2(W[a] - C[b]) ** 2 / 2 for a, b in PAIRS])


def test_the_ordinal_rules_are_the_three_of_the_paper():
    members, steps = np.array([[0, 0], [1, 0], [2, 1]]), np.array([[5, 0, 6], [6, 0, 7], [5, 1, 0]])
    pairs = Pairs(np.array([[0, 3]]), np.array([[0, 4]]), steps, members, ["is a", "eats"], [0])
    with seeded(0):
        drawn = [
            {tuple(rule) for _ in range(50) for rule in torch.stack(list(term.draw(term.examples)), 1).tolist()}
            for term in objectives.ordinal(SimpleNamespace(pairs=pairs, words=words))
        ]
    assert drawn == [{(0, 3, 4)}, {(0, 1, 2), (1, 0, 2)}, {(5, 6, 7)}]


def test_glove_and_its_counts():
    counts = bases.count_pairs(Stream(list("abc"), None, np.array([0, 1, 2, 0, BREAK, 1, 1, BREAK])), 2)
    assert counts.toarray().tolist() == [[0, 1.5, 1.5], [1.5, 2, 1], [1.5, 1, 0]]
    biases = np.arange(16, dtype=np.float32)[:, None] / 10
    term = bases.Cooccurrences(counts, words, contexts, trained_table(biases), 10)
    expected = [0.2**0.75 * (W[0] @ C[1] + 0.9 - math.log(2)) ** 2, (W[2] @ C[3] + 0.2 + 1.1 - math.log(50)) ** 2]
    check(term, [[0, 2], [1, 3], [2.0, 50.0]], expected)


def test_names():
    term = alignment_terms.Names(TRIPLES, tensor(C), SimpleNamespace(entities=words, relations=relations))
    expected = [
        sum(max(0, 0.5 + l2(x[h] + R[r] - y[t]) - l2(x[a] + R[r] - y[b])) for x, y in [(C, C), (W, C), (C, W)])
        for (h, r, t), (a, b) in zip(TRIPLES, WRONG_ENDS, strict=True)
    ]
    check(term, [*TRIPLES.T, *WRONG_ENDS.T], expected)


def test_descriptions():
    expected = minus_log_p(W[0], C[1], C[[2, 3]]) + minus_log_p(C[1], W[0], W[[4, 5]])
    check(alignment_terms.Descriptions(PAIRS, words, contexts), [[0], [1], [[2, 3]], [[4, 5]]], [expected])


def test_relation_mentions():
    term = alignment_terms.RelationMentions(np.arange(8), tensor(W), None, SimpleNamespace(relations=relations))
    expected = [max(0, 1 - W[at] @ R[at] + W[at] @ R[7]) for at in range(7)]
    check(term, [range(8), range(8), [7] * 8], [*expected, 0])


def ranked(heads, tails):
    """For each of `TRIPLES`, against the other rows' entities."""

    def loss(h, r, t, wrong):
        return np.mean([max(0, 2 + l1(heads[h] + R[r] - tails[t]) - l1(heads[a] + R[r] - tails[b])) for a, b in wrong])

    return np.array(
        [
            loss(h, r, t, [(a, t) for a in TRIPLES[:, 0] if a != h])
            + loss(h, r, t, [(h, b) for b in TRIPLES[:, 2] if b != t])
            for h, r, t in TRIPLES
        ]
    )


def test_described_triples():
    term = encoding_terms.DescribedTriples(TRIPLES, contexts, tensor(W), tensor(R), 2)
    check(term, term.draw(term.examples), list(ranked(C, C) + ranked(C, W) + ranked(W, C)))


def test_gated_triples():
    term = encoding_terms.GatedTriples(TRIPLES, contexts, tensor(W), tensor(R), 2)
    term.gates.weight.data = tensor(OLD)
    gates = np.vectorize(sigmoid)(OLD)
    only_tails_are_text = [[False] * 4, [True] * 4]
    check(term, [*term.draw(term.examples)[:2], only_tails_are_text], list(ranked(gates * C + (1 - gates) * W, C)))


def test_relation_sentences():
    term = encoding_terms.RelationSentences(np.array([3, 1]), contexts, tensor(R))
    check(term, term.draw(term.examples), [l2(C[0] - R[3]), l2(C[1] - R[1])])


@pytest.mark.parametrize(("kind", "divisors"), [(RowDescent, [10, 10]), (RowAdagrad, [math.sqrt(101), math.sqrt(201)])])
def test_a_step_sums_a_rows_gradients_and_leaves_the_other_rows(kind, divisors):
    table = trained_table(torch.zeros(2, 2))
    optimizer = kind([table], 0.5)
    for _ in divisors:
        (table(tensor([1, 1])) @ tensor([3.0, 4.0])).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    moved = -0.5 * sum(1 / each for each in divisors)
    assert table.weight.flatten().tolist() == pytest.approx([0, 0, 6 * moved, 8 * moved])
