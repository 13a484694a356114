"""What the objectives show the model, and what they keep from it."""

import re
from itertools import permutations, product
from random import Random

import pytest
from transformers import AutoTokenizer

from knowfuse import InputError, KnowledgeBase
from knowfuse.methods.objectives.objective import rows_of
from tests.samples import MENTIONS, TRIPLES, write_csv

DRUGS = [
    {"name": "mud", "type": "Drug", "description": "a cave cash"},
    {"name": "water", "type": "Drug", "description": "a river loan"},
    {"name": "hay fever", "type": "Disease", "description": "a pollen flu"},
    {"name": "gout", "type": "Disease", "description": "a toe disease"},
]
TREATS = [
    {"head": "mud", "relation": "treat", "tail": "hay fever"},
    {"head": "water", "relation": "place", "tail": "gout"},
]
TEXT = ["The mud and the Hay-fever today", "Gout again, water first"]


@pytest.fixture(scope="module")
def shown(make_objectives_trainer, tiny_bert):
    """Each different example of 300, as its rows' text and its example."""
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert)

    def show(name, corpus=TEXT, nodes=DRUGS, ask="example", **settings):
        trainer = make_objectives_trainer(name, KnowledgeBase.load(TREATS, nodes), corpus, probe_fraction=0, **settings)
        (objective,), (items,), random = trainer.model.objectives, trainer.train_dataset.items, Random(0)
        examples = filter(None, (getattr(objective, ask)(items[at % len(items)], random) for at in range(300)))
        return {
            " | ".join(" ".join(tokenizer.convert_ids_to_tokens(row.ids[1:-1])) for row in example.rows): example
            for example in examples
        }

    return show


def test_entity_mask_hides_whole_mentions(shown):
    assert set(shown("entity_mask", ask="question")) == {
        "the [MASK] and the hay - fever today",
        "the mud and the [MASK] [MASK] [MASK] today",
        "[MASK] again , water first",
        "gout again , [MASK] first",
    }


def test_triple_mask_hides_one_whole_part_and_no_description(shown):
    assert {text for text in shown("triple_mask") if "mud" in text or "treat" in text} == {
        "[MASK] [SEP] treat [SEP] hay fever",
        "mud [SEP] [MASK] [SEP] hay fever",
        "mud [SEP] treat [SEP] [MASK] [MASK]",
    }
    described = shown("triple_mask", use_descriptions=True, ask="question")
    assert "mud , a cave cash [SEP] treat [SEP] [MASK] [MASK] , a pollen flu" in described


def test_verbalized_takes_a_template_whose_other_braces_stay_text(shown):
    texts = shown("verbalized", ask="question", templates=["Treat={tail} {a} and {head}"])
    assert {"hay fever { a } and [MASK]", "[MASK] fever { a } and mud", "water place [MASK] ."} <= set(texts)


@pytest.mark.parametrize(
    ("template", "message"),
    [("treat={head} only", "with {head} and {tail}"), ("cure={head} {tail}", "no relation 'cure'")],
)
def test_a_wrong_template_is_refused(shown, template, message):
    with pytest.raises(InputError, match=message):
        shown("verbalized", templates=[template])


def test_graph_mlm_follows_a_passage_with_its_entities_triples(shown):
    texts = shown("graph_mlm", ask="question")
    assert {text.partition(" [SEP] ")[2] for text in texts if "mud" in text or "water" in text} == {
        "mud treat hay fever",
        "water place gout",
    }
    assert "the [MASK] and the hay - fever today [SEP] [MASK] treat hay fever" in texts


def test_entity_replace_swaps_within_a_type_and_spells_both_kinds_alike(shown):
    swaps = {text: example.given for text, example in shown("entity_replace", TEXT[:1]).items()}
    assert swaps == {
        "the mud and the hay fever today": [False, False],
        "the water and the hay fever today": [True, False],
        "the mud and the gout today": [False, True],
        "the water and the gout today": [True, True],
    }


def test_entity_replace_leaves_an_alias_of_several_entities_alone(shown):
    nodes = [{**row, "aliases": "cash"} if row["type"] == "Drug" else row for row in DRUGS]
    assert set(shown("entity_replace", ["cash gout"], nodes)) == {"cash gout", "cash hay fever"}


def test_relation_asks_only_about_pairs_that_training_does_not_relate(make_objectives_trainer):
    once = [f"{row['head']} and {row['tail']}" for row in TRIPLES]
    sizes = [
        len(make_objectives_trainer("relation", corpus=corpus, probe_fraction=0.1).probes["relation"].questions)
        for corpus in (once, [f"{text} {at}" for text in once for at in range(5)])
    ]
    assert sizes[0] > 5 and sizes[1] == 0


def test_a_held_out_alias_is_not_trained_on_through_a_namesake(make_objectives_trainer):
    rows = [
        {"id": f"{one}-{other}", "name": f"w{one}", "aliases": f"w{other}"} for one, other in permutations(range(9), 2)
    ]
    material = make_objectives_trainer("lexical_relation", rows, probe_fraction=0.2).material
    trained, held_out = (
        {frozenset(material.knowledge.names_of(row)) for row in split.aliases}
        for split in (material.trained, material.held_out)
    )
    assert len(held_out) > 9 and len(trained) > 9 and not trained & held_out


def test_relation_has_a_class_for_each_direction_and_one_for_none(shown):
    # The relations are "place" and "treat".
    assert {text: each.right for text, each in shown("relation").items()} == {
        "the mud and the hay - fever today": [2],
        "gout again , water first": [1],
    }
    with_stranger = shown("relation", [f"mud gout hay fever {at}" for at in range(40)]).values()
    pairs = {(*(span.start for span in each.rows[0].spans), *each.right) for each in with_stranger}
    assert pairs == {(1, 3, 2), (1, 2, 4), (2, 3, 4)}


def test_lexical_relation_takes_an_alias_for_a_synonym(shown):
    nodes = [{**row, "aliases": "cash" * (row["name"] == "mud")} for row in DRUGS]
    labels = {text: each.right for text, each in shown("lexical_relation", nodes=nodes).items()}
    related = {text: right for text, right in labels.items() if right != [3]}
    assert related == {"mud [SEP] hay fever": [1], "water [SEP] gout": [0], "mud [SEP] cash": [2]}
    assert {"water [SEP] cash", "mud [SEP] gout"} <= labels.keys()


def test_supersense_allows_each_candidates_type(shown):
    nodes = [{**row, "aliases": "cash" * (row["name"] in ("mud", "gout"))} for row in DRUGS]
    examples = shown("supersense", ["the cash", "a water"], nodes, ask="question")
    assert {text: each.right for text, each in examples.items()} == {"the [MASK]": [0, 1], "a [MASK]": [1]}


def test_entity_link_sets_a_linked_entity_against_its_namesake(shown):
    nodes = [{**row, "aliases": "mud" * (row["name"] == "gout")} for row in DRUGS]
    linked = [{"text": "the mud", "mentions": [{"start": 4, "end": 7, "id": "gout"}]}]
    examples = shown("entity_link", linked, nodes, num_negatives=1)
    assert list(examples) == ["the mud | gout , a toe disease | mud , a cave cash"]
    assert all(text.startswith("the [MASK] | water ,") for text in shown("entity_link", ["the WATER"]))


def test_definition_defines_the_rarest_entity_in_any_order(shown):
    examples = shown("definition", ["mud and gout", "mud", "mud again"], num_negatives=1)
    assert {text: each.right for text, each in examples.items() if "gout" in text} == {
        "mud and gout [SEP] a toe disease [SEP] a cave cash": [0],
        "mud and gout [SEP] a cave cash [SEP] a toe disease": [1],
    }


def test_mlm_masks_whole_words_also_in_chinese_and_leaves_control_tokens_as_text(shown):
    texts = shown("mlm", ["苹果是水果", "xyz [SEP]"], ask="question")
    assert {text for text in texts if "]" not in text.replace("[MASK]", "")} >= {
        "[MASK] [MASK] 是 水 果",
        "苹 果 是 [MASK] [MASK]",
    }
    assert "[MASK] [MASK] [MASK] [ s ##e ##p ]" in texts
    assert "[MASK] 果 是 水 果" not in texts
    assert "[MASK] 果 是 水 果" in shown("mlm", ["苹果是水果"], ask="question", whole_words=False)


def test_a_long_text_is_cut_between_sentences_and_never_in_a_mention(make_objectives_trainer):
    text = "The mud today. " + "hay fever " * 9
    trainer = make_objectives_trainer("entity_mask", DRUGS, [text], max_seq_length=9, probe_fraction=0)
    passages = list(trainer.material.trained.passages)
    assert [(len(each.ids), len(each.mentions)) for each in passages] == [(6, 1), (8, 3), (8, 3), (8, 3)]


def test_no_copy_of_a_held_out_passage_is_trained_on(make_objectives_trainer):
    material = make_objectives_trainer("mlm", corpus=MENTIONS * 3, probe_fraction=0.3).material
    trained, held_out = (
        {tuple(each.ids) for each in split.passages} for split in (material.trained, material.held_out)
    )
    assert len(held_out) > 20 and not trained & held_out


ON_TRIPLES = ["verbalized", "triple_mask", "graph_mlm", "lexical_relation", "description_transe", "triple_plausibility"]


@pytest.fixture(scope="module")
def tangled(tmp_path_factory):
    """Each name is one token and has two entities. Each link has an inverse, and one to an alias of a stranger's."""
    folder, random, names = tmp_path_factory.mktemp("tangled"), Random(0), "bcdefghijklmnopqrstuvwxyz"
    pairs = random.sample([pair for pair in product(names, names) if pair[0] < pair[1]], 110)
    rows = [
        {"head": f"{head}{random.randrange(2)}", "relation": relation, "tail": f"{tail}{random.randrange(2)}"}
        for one, other in pairs
        for head, relation, tail in [(one, "treat", other), (other, "place", one)]
    ]
    write_csv(folder / "train.csv", rows[:200] + rows[200::2])
    write_csv(folder / "test.csv", rows[201::2])
    nodes = [{"id": name + at, "name": name, "description": at, "aliases": ""} for name in names for at in "01"]
    nodes += [{**nodes[2 * names.index(one)], "aliases": other} for one, other in pairs[95:]]
    write_csv(folder / "nodes.csv", nodes)
    links = [{"start": 0, "end": 1, "id": "b0"}]
    corpus = [
        {
            "text": f"{row['head'][0]} cash {row['tail'][0]}",
            "mentions": [links[0] | {"id": row["head"]}, {"start": 7, "end": 8, "id": row["tail"]}],
        }
        for row in rows
    ]
    return KnowledgeBase.load(folder), corpus, {frozenset(pair) for pair in pairs}


@pytest.mark.parametrize("name", [*ON_TRIPLES, "relation"])
def test_held_out_and_test_triples_reach_no_objective_before_the_probe_and_test_triples_never(
    make_objectives_trainer, tiny_bert, tangled, name
):
    knowledge, corpus, true_pairs = tangled
    trainer = make_objectives_trainer(name, knowledge, corpus, probe_fraction=0.2)
    secret = [*trainer.material.held_out.triples, *knowledge.set_aside["test"]]
    secret = {frozenset(map(knowledge.name, triple[::2].tolist())) for triple in secret}
    assert len(secret) > 25
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert)

    def letters(row):
        ids = [row.targets.get(at, token) for at, token in enumerate(row.ids)]
        return re.findall(r"\b[b-z]\b|MASK", " ".join(tokenizer.convert_ids_to_tokens(ids)))

    def pairs_in(examples):
        for epoch, index in product(range(4), range(len(examples))):
            examples.epoch = epoch
            yield from pairs_of(*examples[index])

    def pairs_of(example):
        seen = set()
        if name == "description_transe":
            seen |= {frozenset(map(knowledge.name, triple[::2])) for triple in example.given}
        for names in map(letters, rows_of([example]) if name != "description_transe" else ()):
            # graph_mlm's first two are the user's own text.
            seen |= {frozenset(names[at : at + 2]) for at in range(2 * (name == "graph_mlm"), len(names), 2)}
        return seen

    seen, later, replayed = (
        set(pairs_in(each)) for each in (trainer.train_dataset, trainer.held_out, trainer.replayed)
    )
    assert len(seen & true_pairs) > 50
    assert not seen & secret
    of_test = {frozenset(map(knowledge.name, triple[::2].tolist())) for triple in knowledge.set_aside["test"]}
    assert not (later | replayed) & of_test
    # graph_mlm draws from all of an entity's triples.
    assert len((later | replayed) & secret) >= (0.7 if name == "graph_mlm" else 1) * len(secret - of_test)
