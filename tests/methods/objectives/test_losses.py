"""Each loss against its formula in plain Python, on the states of the stock model, which reads one row at a time."""

import math
from random import Random
from statistics import fmean

import pytest
import torch
from transformers import BertForMaskedLM

from knowfuse.methods.objectives import OBJECTIVES
from knowfuse.methods.objectives.mixture import collate


def dot(first, second):
    return sum(one * other for one, other in zip(first, second, strict=True))


def unit(vector):
    return [each / math.sqrt(dot(vector, vector)) for each in vector]


def log_sigmoid(value):
    return -math.log(1 + math.exp(-value))


def softmax(values):
    return [math.exp(each) / sum(map(math.exp, values)) for each in values]


def linear(layer, vector):
    return [dot(row, vector) + bias for row, bias in zip(layer.weight.tolist(), layer.bias.tolist(), strict=True)]


class Stock:
    def __init__(self, folder):
        self.model = BertForMaskedLM.from_pretrained(folder).eval()

    def states(self, row):
        return self.model.bert(torch.tensor([row.ids]))[0][0].tolist()

    def means(self, row):
        states = self.states(row)
        return [list(map(fmean, zip(*(states[at] for at in span), strict=True))) for span in row.spans]


def masked(stock, objective, example):
    (row,) = example.rows
    logits = stock.model(torch.tensor([row.ids])).logits[0].tolist()
    return -fmean(math.log(softmax(logits[at])[token]) for at, token in row.targets.items())


def entity_replace(stock, objective, example):
    logits = [linear(objective.head, mean)[0] for mean in stock.means(example.rows[0])]
    pairs = zip(logits, example.given, strict=True)
    return -fmean(log_sigmoid(logit if is_swapped else -logit) for logit, is_swapped in pairs)


def lexical_relation(stock, objective, example):
    logits = linear(objective.head, stock.states(example.rows[0])[0])
    return -sum(log_sigmoid(logit if at in example.right else -logit) for at, logit in enumerate(logits))


def supersense(stock, objective, example):
    chances = softmax(linear(objective.head, *stock.means(example.rows[0])))
    allowed = [chances[at] for at in example.right]
    return -math.log(sum(allowed)) - fmean(map(math.log, allowed))


def entity_link(stock, objective, example):
    mention, *entities = (unit(*stock.means(row)) for row in example.rows)
    chances = softmax([20 * dot(mention, entity) for entity in entities])
    return -math.log(sum(chances[at] for at in example.right))


def description_transe(stock, objective, example):
    knowledge, spell = objective.material.knowledge, objective.material.spell

    def vector(entity):
        return unit(*stock.means(spell.row(spell(f"{knowledge.name(entity)}, {knowledge.description(entity)}"))))

    def distance(head, relation, tail):
        moved = [one + step for one, step in zip(vector(head), objective.relations[relation].tolist(), strict=True)]
        return 10 * math.dist(moved, vector(tail))

    true, *wrong = (distance(*triple) for triple in example.given)
    return -log_sigmoid(9 - true) - fmean(log_sigmoid(each - 9) for each in wrong)


def definition(stock, objective, example):
    (row,), (right,) = example.rows, example.right
    states, separator = stock.states(row), objective.material.spell.separator
    separators = [at for at, token in enumerate(row.ids) if token == separator][:-1]
    mention, *definitions = stock.means(row)[: 1 + len(separators)]
    tie = softmax([20 * dot(unit(mention), unit(each)) for each in definitions])[right]
    verdicts = [linear(objective.head, states[at])[0] for at in separators]
    return -math.log(tie) - fmean(log_sigmoid(each if at == right else -each) for at, each in enumerate(verdicts))


def triple_plausibility(stock, objective, example):
    true, *wrong = (linear(objective.head, stock.states(row)[0])[0] for row in example.rows)
    return -log_sigmoid(true) - fmean(log_sigmoid(-each) for each in wrong)


def relation(stock, objective, example):
    first, second = stock.means(example.rows[0])
    chances = softmax(linear(objective.head, first + second))
    return -math.log(sum(chances[at] for at in example.right))


FORMULAS = {
    **dict.fromkeys(["mlm", "verbalized", "entity_mask", "triple_mask", "graph_mlm"], masked),
    **{each.__name__: each for each in (entity_replace, lexical_relation, supersense, entity_link, relation)},
    **{each.__name__: each for each in (description_transe, definition, triple_plausibility)},
}


@pytest.fixture(scope="module")
def mixed(make_objectives_trainer):
    from knowfuse import KnowledgeBase
    from tests.samples import ENTITIES, TRIPLES

    # So that some mentions have several candidates, of different types.
    namesakes = [{**row, "aliases": "night"} for row in ENTITIES[:2]]
    knowledge = KnowledgeBase.load(TRIPLES, ENTITIES + namesakes)
    trainer = make_objectives_trainer([f"{name}:{at + 1}" for at, name in enumerate(FORMULAS)], knowledge)
    torch.manual_seed(0)
    for weight in trainer.model.objectives.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    return trainer


def test_all_thirteen_have_a_formula_here():
    assert len(FORMULAS) == 13
    assert set(FORMULAS) == {name for name, each in OBJECTIVES.items() if each.__module__.startswith("knowfuse.")}


@torch.no_grad()
@pytest.mark.parametrize("name", FORMULAS)
def test_the_loss_is_its_formula(mixed, tiny_bert, name):
    at, stock = list(FORMULAS).index(name), Stock(tiny_bert)
    objective, examples = mixed.model.objectives[at], [mixed.train_dataset[index][at] for index in range(8)]
    if name in ("description_transe", "triple_plausibility"):
        # With fewer wrong triples than the others, so that the batch is padded.
        examples.append(objective.offer(mixed.material.trained.triples[0], 1, Random(0)))
    expected = [FORMULAS[name](stock, objective, example) for example in examples]
    assert objective.losses(mixed.model.encoder, examples).tolist() == pytest.approx(expected, rel=1e-4, abs=1e-5)
    assert len({round(each, 4) for each in expected}) > 2


def test_a_mix_is_the_weighted_sum_and_every_weight_gets_a_finite_gradient(mixed, tiny_bert):
    examples, stock = [mixed.train_dataset[index] for index in range(3)], Stock(tiny_bert)
    expected = sum(
        (at + 1) * fmean(formula(stock, mixed.model.objectives[at], example[at]) for example in examples)
        for at, formula in enumerate(FORMULAS.values())
    )
    loss = mixed.model(**collate(examples))["loss"]
    assert loss.item() == pytest.approx(expected, rel=1e-4)
    loss.backward()
    assert all(weight.grad.isfinite().all() for weight in mixed.model.parameters())
