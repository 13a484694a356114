"""Whole words, the stated rates, and no leak."""

from collections import Counter
from random import Random

import pytest
import torch

from knowfuse.methods.structure.passages import Passage
from knowfuse.methods.structure.word_tasks import choose_words


@pytest.fixture(scope="module")
def trainer(make_structure_trainer):
    return make_structure_trainer(probe_fraction=0)


def random_passage(random, ids):
    words, at = [], 1
    for _ in range(random.randint(1, 60)):
        words.append(range(at, at := at + random.choice([1, 1, 2, 2, 2, 3, 4])))
    return Passage([2, *random.choices(ids, k=at - 1), 3], words)


def test_words_come_from_the_segmenter_and_documents_are_kept_apart(trainer):
    passage = trainer.train_dataset.encode("苹果是水果 flu12\n[SEP]意思", 64)
    tokens = trainer.processing_class.convert_ids_to_tokens(passage.ids)
    words = ["".join(tokens[at] for at in word) for word in passage.words]
    assert words == ["苹果", "是", "水果", "flu##1##2", "[", "s##e##p", "]", "意思"]
    assert tokens.count("[SEP]") == 2


def test_whole_words_are_hidden_at_the_stated_rates(trainer):
    examples, random, mask = trainer.train_dataset, Random(0), trainer.processing_class.mask_token_id
    seen, chosen_by_length, fates = Counter(), Counter(), Counter()
    for _ in range(3000):
        passage = random_passage(random, range(40, 100))
        example = examples.hiding(passage.ids, choose_words(passage, 0.15, random), random)
        assert example.labels[0] == example.labels[-1] == -100
        for word in passage.words:
            labels, inputs, own = (
                each[word.start : word.stop] for each in (example.labels, example.input_ids, passage.ids)
            )
            assert labels in (own, [-100] * len(word)) and inputs.count(mask) in (0, len(word))
            seen[len(word)] += 1
            if labels == own:
                chosen_by_length[len(word)] += 1
                fates["masked" if mask in inputs else "kept" if inputs == own else "random"] += len(word)
    assert fates.total() / sum(length * count for length, count in seen.items()) == pytest.approx(0.15, abs=0.002)
    assert [chosen_by_length[length] / seen[length] for length in (1, 2, 4)] == pytest.approx([0.15] * 3, abs=0.015)
    shares = [fates[fate] / fates.total() for fate in ("masked", "random", "kept")]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.015)


def test_a_hidden_characters_structure_reaches_no_input(trainer):
    """Only the targets change with the hidden characters, and the encoder's states do not."""
    examples, model, compared = trainer.train_dataset, trainer.model.eval(), 0
    for seed in range(150):
        random = Random(seed)
        passage = random_passage(random, examples.character_ids)
        passage.ids, chosen = (
            passage.ids[:150],
            [word for word in choose_words(passage, 0.3, random) if word.stop < 150],
        )
        shown = examples.hiding(passage.ids, chosen, Random(seed)).input_ids
        hidden = {at for word in chosen for at in word if shown[at] != passage.ids[at]}
        others = [
            random.choice(examples.character_ids) if at in hidden else each for at, each in enumerate(passage.ids)
        ]
        first, second = (
            trainer.data_collator([examples.hiding(ids, chosen, Random(seed))]) for ids in (passage.ids, others)
        )
        assert {key for key in first if not torch.equal(first[key], second[key])} <= {"labels", "structure_targets"}
        states = (model(**batch, output_hidden_states=True).hidden_states[-1] for batch in (first, second))
        assert torch.equal(*states)
        compared += not torch.equal(first["structure_targets"], second["structure_targets"])
    assert compared > 100


def test_an_epoch_has_each_passage_once_full_and_with_new_masks(make_structure_trainer):
    letters = "的意思是水果苹"
    documents = ["".join(Random(number).choices(letters, k=50)) for number in range(40)]
    trainer = make_structure_trainer(documents, probe_fraction=0)
    examples, epochs = trainer.train_dataset, []
    for examples.epoch in (0, 1):
        epochs.append({tuple(examples.passage(at).ids): examples[at].labels for at in range(len(examples))})
    assert len(epochs[0]) == len(examples) == 68 and epochs[0].keys() == epochs[1].keys()
    assert list(epochs[0]) != list(epochs[1]) and all(epochs[0][ids] != epochs[1][ids] for ids in epochs[0])
    assert {len(ids) for ids in epochs[0]} <= {31, 32}
    read = ["".join(trainer.processing_class.convert_ids_to_tokens(ids)) for ids in epochs[0]]
    assert all(
        any(text[at : at + 5] in each or text[at + 4 : at + 9] in each for each in read)
        for text in documents
        for at in range(41)
    )


def test_held_out_characters_train_no_parts(make_structure_trainer):
    trainer = next(each for seed in range(50) if (each := make_structure_trainer(seed=seed)).characters.held_out)
    held_out = torch.tensor(list(trainer.characters.held_out.values()))
    batch = trainer.data_collator([trainer.train_dataset[at] for at in range(len(trainer.train_dataset))])
    assert (is_held_out := torch.isin(batch["labels"], held_out)).any()
    assert not batch["structure_targets"][is_held_out].any() and not torch.isin(batch["sampled_ids"], held_out).any()


def test_mac_puts_words_with_the_same_neighbours_in_place_of_masks(make_structure_trainer):
    corpus = ["的苹果是", "的水果是", "。意思。", "。简称。"] * 3
    trainer = make_structure_trainer(corpus, word_task="mac", probe_fraction=0)
    examples, tokenizer = trainer.train_dataset, trainer.processing_class
    ids = tokenizer("苹果意思")["input_ids"]
    shown = [
        tokenizer.convert_ids_to_tokens(examples.hide(ids, [range(1, 3), range(3, 5)], Random(seed)).ids)
        for seed in range(500)
    ]
    assert not any("[MASK]" in tokens for tokens in shown)
    assert sum(tokens[1:3] == ["水", "果"] for tokens in shown) == pytest.approx(400, abs=30)
    assert sum(tokens[3:5] == ["简", "称"] for tokens in shown) == pytest.approx(400, abs=30)


def test_plm_points_at_where_each_chosen_token_went(make_structure_trainer):
    examples, moved = make_structure_trainer(word_task="plm").train_dataset, 0
    for example in (examples[at] for at in range(len(examples))):
        for at, (label, place) in enumerate(zip(example.labels, example.position_targets, strict=True)):
            assert label == place == -100 or example.input_ids[place] == label
            moved += place not in (at, -100)
    assert moved > len(examples)
