"""Beside the `adapters` library, which `make test-oldest` installs."""

import pytest
import torch
import transformers
from torch.testing import assert_close

from knowfuse import InputError, export, join_adapters
from knowfuse.methods.adapter_fusion.adapterhub import slug
from tests.samples import stir

adapters = pytest.importorskip("adapters", reason="needs the `adapters` extra; `make test-oldest` runs these")

INPUTS = {"input_ids": torch.arange(5, 23).view(2, 9), "attention_mask": torch.tensor([[1] * 9, [1] * 5 + [0] * 4])}
LABELS = torch.tensor([0, 1])
EQUAL = {"atol": 1e-5, "rtol": 1e-5}


def theirs_from(folder, model_class=transformers.BertModel):
    model = model_class.from_pretrained(folder, attn_implementation="eager")
    adapters.init(model)
    return model


def their_name(name, groups):
    for at, group in enumerate(groups):
        name = name.replace(f"adapters.{at}.down", f"adapters.{slug(group)}.adapter_down.0")
        name = name.replace(f"adapters.{at}.up", f"adapters.{slug(group)}.adapter_up")
    return name.replace(".fusion.", ".adapter_fusion_layer.fusion-layer.")


@pytest.mark.parametrize("is_training", [False, True], ids=["eval", "with dropout"])
@pytest.mark.parametrize(
    "groups",
    [{"Type": 4}, {"Genes, etc.": 4, "疾病": 4}, {f"a long name of part {at}": 2 + at % 6 for at in range(20)}],
    ids=len,
)
def test_outputs_and_gradients_equal_the_librarys(tiny_bert, tmp_path, groups, is_training):
    join_adapters(tiny_bert, [], tmp_path / "empty")
    ours = transformers.AutoModelForSequenceClassification.from_pretrained(
        tmp_path / "empty", attn_implementation="eager"
    )
    for name, size in groups.items():
        ours.bert.add_group(name, size)
    stir(ours, 0.2).save_pretrained(tmp_path / "ours")
    transformers.AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path / "ours")
    export(tmp_path / "ours", tmp_path / "theirs", to_adapters=True)
    theirs = theirs_from(tmp_path / "theirs", transformers.BertForSequenceClassification)
    theirs.load_adapter_setup(str(tmp_path / "theirs" / "adapter_setup"), set_active=True, use_safetensors=True)

    def run(model):
        torch.manual_seed(0)
        return model.train(is_training).requires_grad_()(**INPUTS, labels=LABELS, output_hidden_states=True)

    actual, expected = run(ours), run(theirs)
    assert_close((actual.logits, actual.hidden_states), (expected.logits, expected.hidden_states), **EQUAL)
    actual.loss.backward()
    (expected.loss + is_training * (theirs.base_model.get_fusion_regularization_loss() or 0)).backward()
    gradients = {their_name(name, groups): weight.grad for name, weight in ours.named_parameters()}
    assert_close(gradients, {name: weight.grad for name, weight in theirs.named_parameters()}, **EQUAL)


@pytest.mark.parametrize("model_class", [transformers.BertModel, adapters.AutoAdapterModel])
def test_a_fine_tuned_fusion_loads_into_the_librarys_other_classes(questions_run, tmp_path, model_class):
    export(questions_run.args.output_dir, tmp_path, to_adapters=True)
    theirs = theirs_from(tmp_path, model_class)
    theirs.load_adapter_setup(str(tmp_path / "adapter_setup"), set_active=True, use_safetensors=True)
    states = theirs.eval()(**INPUTS, output_hidden_states=True).hidden_states[-1]
    assert_close(questions_run.model.eval().bert(**INPUTS)[0], states, **EQUAL)


def test_an_infusions_own_adapter_folder_loads_there(graph_run, tiny_bert):
    theirs = theirs_from(tiny_bert)
    theirs.load_adapter(f"{graph_run.args.output_dir}/adapters/drug", set_active=True, use_safetensors=True)
    with graph_run.model.eval().using_groups(["Drug"]):
        assert_close(graph_run.model(**INPUTS)[0], theirs.eval()(**INPUTS)[0], **EQUAL)


@pytest.mark.parametrize("use_safetensors", [False, True])
def test_an_adapter_trained_there_joins_our_fusion(graph_run, tiny_bert, tmp_path, use_safetensors):
    theirs = theirs_from(tiny_bert, transformers.BertForSequenceClassification)
    theirs.add_adapter("drug", "seq_bn")
    theirs.train_adapter("drug")
    theirs(**INPUTS, labels=LABELS).loss.backward()
    torch.optim.Adam(theirs.parameters(), lr=0.1).step()
    theirs.save_adapter(str(tmp_path / "theirs"), "drug", use_safetensors=use_safetensors)

    assert join_adapters(graph_run.args.output_dir, [tmp_path / "theirs"], tmp_path / "out") == [
        "Drug",
        "Disease",
        "drug (2)",
    ]
    ours = transformers.AutoModel.from_pretrained(tmp_path / "out")
    with ours.using_groups(["drug (2)"]):
        assert_close(ours(**INPUTS)[0], theirs.eval()(**INPUTS, output_hidden_states=True).hidden_states[-1], **EQUAL)
    with ours.using_groups(["Drug", "Disease"]):
        assert ours(**INPUTS)[0].equal(graph_run.model.eval()(**INPUTS)[0])


@pytest.mark.parametrize(
    "config",
    ["double_seq_bn", "seq_bn_inv", "par_bn", "lora", "seq_bn[non_linearity='swish']", "seq_bn[leave_out=[0]]"],
)
def test_an_adapter_that_would_compute_something_else_is_refused(tiny_bert, tmp_path, config):
    theirs = theirs_from(tiny_bert)
    theirs.add_adapter("other", config)
    theirs.save_adapter(str(tmp_path / "theirs"), "other")
    with pytest.raises(InputError, match="only Pfeiffer adapters"):
        join_adapters(tiny_bert, [tmp_path / "theirs"], tmp_path / "out")
    assert not (tmp_path / "out").exists()
