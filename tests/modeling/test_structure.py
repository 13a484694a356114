import math

import pytest
import torch
from torch.nn.functional import logsigmoid
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer, BertForMaskedLM

from knowfuse.modeling.structure_layers import part_weights


def states(model, tokenizer, text):
    return model.eval().base_model(**tokenizer(text, return_tensors="pt"))[0]


def test_before_training_the_model_is_its_backbone(make_structure_trainer, tiny_bert):
    trainer = make_structure_trainer()
    backbone = BertForMaskedLM.from_pretrained(tiny_bert), AutoTokenizer.from_pretrained(tiny_bert)
    for text in ("苹果是水果。The “bank”", "水猫"):
        assert torch.equal(states(trainer.model, trainer.processing_class, text), states(*backbone, text))


def test_unknown_characters_differ_unless_the_gate_is_shut(structure_run):
    model, tokenizer = structure_run.model, structure_run.processing_class
    # These two have the same parts in another order.
    assert (states(model, tokenizer, "呆") - states(model, tokenizer, "杏")).abs().max() > 1e-3
    shut = AutoModel.from_pretrained(structure_run.args.output_dir, composition_gate=0.0)
    assert torch.equal(states(shut, tokenizer, "呆"), states(shut, tokenizer, "[UNK]"))


def test_an_added_character_starts_as_its_composition(make_structure_trainer):
    trainer = make_structure_trainer()
    embed, added = trainer.model.get_input_embeddings(), trainer.characters.added
    assert set(added) == set("简称穗龘")
    assert_close(*embed(torch.tensor([added["穗"], 1_000_000 + ord("穗")])))


def test_a_composed_character_that_the_table_lacks_is_unknown(structure_run):
    embed = structure_run.model.get_input_embeddings()
    assert torch.equal(embed(torch.tensor([1_000_000 + ord("猫"), 1_000_000 + 0x10FFFF])), embed.weight[[1, 1]])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_weights_in_half_precision_give_the_loss_and_finite_gradients(structure_run, dtype):
    model = AutoModel.from_pretrained(structure_run.args.output_dir, dtype=dtype)
    batch = structure_run.data_collator([structure_run.train_dataset[index] for index in range(8)])
    (loss := model(**batch).loss).backward()
    assert_close(loss, structure_run.model.eval()(**batch).loss, atol=0.1, rtol=0.02)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_padding_gets_no_weight_and_the_state_moves_the_others(structure_run):
    unit, part_ids = structure_run.model.structure_activation, torch.tensor([[3, 1, 2, 0, 0, 0, 0]] * 2)
    torch.manual_seed(0)
    weights = unit.weights(part_ids, torch.randn(1, 7, 32).expand(2, -1, -1), torch.randn(2, 32))
    assert not weights[:, 3:].any() and not torch.allclose(weights[0], weights[1])
    assert_close(weights.sum(1), torch.ones(2))
    assert_close(part_weights(part_ids)[0, :3], torch.tensor([1, 0.85, 0.85**2]) / (1 + 0.85 + 0.85**2))


def test_the_loss_is_the_formula_worked_out_one_character_at_a_time(structure_run):
    model, tokenizer = structure_run.model.eval(), structure_run.processing_class
    batch = structure_run.data_collator(
        [max(structure_run.train_dataset, key=lambda example: len(set(example.labels)))]
    )
    output, structure, unit = model(**batch), model.composer, model.structure_activation
    embeddings, sampled = model.get_input_embeddings().weight - structure.centre, batch["sampled_ids"][0].tolist()

    scale = 16 / embeddings[sampled].square().sum(1).mean()

    def structure_loss(own, negatives, state=None):
        vectors = [structure.parts.weight[part] for part in tokenizer.get_structure_ids(own) if part]
        logits = torch.arange(len(vectors)) * math.log(0.85)
        if state is not None:
            hidden = [unit.dense(torch.cat([vector - state, vector * state])) for vector in vectors]
            logits = logits + torch.cat([unit.score(torch.nn.functional.gelu(each)) for each in hidden]) / 32**0.5
        scores = embeddings @ (logits.softmax(0) @ torch.stack(vectors)) * scale
        return -logsigmoid(scores[own]) - logsigmoid(-scores[[each for each in negatives if each != own]]).mean()

    losses, trained = [], structure_run.train_dataset.character_ids
    chosen = [label for label in batch["labels"][0].tolist() if label in trained]
    for label, state in zip(batch["labels"][0].tolist(), model(batch["input_ids"])[0][0], strict=True):
        if label != -100:
            loss = -model.cls(state).log_softmax(0)[label]
            losses.append(loss + structure_loss(label, chosen, state) if label in trained else loss)
    assert len(set(chosen)) > 1
    balance = torch.stack([structure_loss(each, sampled) for each in sampled]).mean()
    assert_close(output.loss, torch.stack(losses).mean() + model.config.balance_weight * balance)


def test_growing_the_vectors_does_not_solve_the_loss(structure_run):
    model = AutoModel.from_pretrained(structure_run.args.output_dir)
    batch = structure_run.data_collator([structure_run.train_dataset[index] for index in range(8)])
    before = model(**batch).loss
    model.composer.parts.weight.data *= 1000
    assert model(**batch).loss > before
