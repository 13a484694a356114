"""Dropping padding changes no result. Eager attention never drops it, and so is the reference."""

import pytest
import torch
import transformers
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from knowfuse.modeling.unpadded import _attention, encode

CLOSE = {"atol": 2e-5, "rtol": 1e-4}


def both(folder, auto_class="AutoModel"):
    for attention in ("sdpa", "eager"):
        torch.manual_seed(0)
        yield getattr(transformers, auto_class).from_pretrained(folder, attn_implementation=attention)


def gradients(model, loss):
    loss.backward()
    return {name: weight.grad for name, weight in model.named_parameters() if weight.grad is not None}


def batch_of(width, seed=0):
    """Rows with holes and with padding on either side."""
    generator = torch.Generator().manual_seed(seed)
    mask = torch.rand(4, width, generator=generator) < 0.8
    mask[1, width // 2 :] = mask[2, 1 : width // 2] = False
    mask[:, 0] = True
    return {"input_ids": torch.randint(5, 50, (4, width), generator=generator), "attention_mask": mask.long()}


@pytest.mark.parametrize("width", [9, 120])
@pytest.mark.parametrize("head", ["AutoModelForSequenceClassification", "AutoModelForMultipleChoice"])
def test_a_pooled_head_gives_the_same_logits_and_gradients(run, head, width):
    shape = (2, 2, width) if "Choice" in head else (4, width)
    batch = {name: each.view(shape) for name, each in batch_of(width).items()}
    results = []
    for model in both(run.folder, head):
        output = model(**batch, labels=torch.arange(shape[0]) % 2)
        results.append((output.logits, gradients(model, output.loss)))
    assert_close(*results, **CLOSE)


def test_an_infusion_has_the_same_loss_and_gradients(run):
    if run.family.loss_class != "AutoModel":
        pytest.skip("its encoder has no loss")
    examples = run.trainer.train_dataset
    batch = run.trainer.data_collator([examples[at] for at in (0, 1, 2, -1)])
    assert_close(*((loss := model(**batch).loss, gradients(model, loss)) for model in both(run.folder)), **CLOSE)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reads_padding", [False, True])
def test_the_states_that_are_read_are_the_stock_ones(run, seed, reads_padding):
    model, batch = next(both(run.folder)), batch_of(12, seed)
    read = batch_of(12, seed + 9)["attention_mask"].bool() & (batch["attention_mask"].bool() | reads_padding)
    assert_close(encode(model.bert, read, **batch)[0][read], model.bert(**batch)[0][read], **CLOSE)


def test_padding_costs_no_matrix_products(run):
    if run.family.method == "entities":
        pytest.skip("its mechanisms work on padded rows")
    model = next(both(run.folder, "AutoModelForSequenceClassification"))

    def products(padding, **asked):
        mask = torch.tensor([[1] * 8 + [0] * padding])
        with FlopCounterMode(display=False) as counter:
            model(mask * 7, attention_mask=mask, **asked)
        return counter.get_flop_counts()["Global"][torch.ops.aten.addmm]

    assert products(40) == products(0) < products(0, output_hidden_states=True)


@pytest.mark.parametrize("is_masked", [False, True])
def test_the_attention_of_a_cpu_that_trains_in_bfloat16_is_the_fused_kernels(is_masked):
    torch.manual_seed(0)
    inputs = torch.randn(3, 2, 4, 5, 8).bfloat16().requires_grad_()
    mask = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]]).bool()[:, None, None] if is_masked else None
    ours = _attention(*inputs, mask, 0.0)
    fused = torch.nn.functional.scaled_dot_product_attention(*inputs.float(), mask)
    torch.testing.assert_close(ours.float(), fused, atol=0.03, rtol=0.03)
