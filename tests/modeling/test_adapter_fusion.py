import pytest
import torch
import transformers
from torch.testing import assert_close

from knowfuse import AdapterFusionQAConfig, BertAdapterFusionQA
from knowfuse.modeling.modeling_adapter_fusion import AdapterFusionForSequenceClassification
from knowfuse.modeling.question_inputs import encode_question
from tests.samples import stir

TINY = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
IDS = torch.arange(1, 15).view(2, 7)


def tiny(model_class=BertAdapterFusionQA, sizes=(4, 2, 3)):
    torch.manual_seed(0)
    return model_class(AdapterFusionQAConfig(list("abc"[: len(sizes)]), list(sizes), **TINY)).eval()


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([], 109_483_778),
        ([96], 109_483_778 + 1_779_840),
        ([96] * 2, 109_483_778 + 2 * 1_779_840 + 21_252_096),
        ([96] * 4, 137_855_234),
        ([96] * 20, 166_332_674),
        ([48], 110_378_306),
    ],
)
def test_parameter_counts_are_the_papers(sizes, expected):
    with torch.device("meta"):
        model = AdapterFusionForSequenceClassification(AdapterFusionQAConfig(list(map(str, range(len(sizes)))), sizes))
    assert model.num_parameters() == expected


@pytest.mark.parametrize("is_training", [False, True])
def test_the_folded_fusion_equals_the_plain_formula(is_training):
    output = stir(tiny(), 0.4).double().bert.outputs[0].train(is_training)
    fusion, states = output.fusion, torch.randn(2, 5, 16, dtype=torch.float64, requires_grad=True)

    def plain():
        each = torch.stack([adapter(states) for adapter in output.adapters], dim=2)
        scores = torch.einsum("bth,btnh->btn", fusion.query(states), fusion.key(each))
        return torch.einsum("btn,btnh->bth", fusion.dropout(scores).softmax(-1), fusion.value(each))

    def with_gradients(formula):
        torch.manual_seed(0)
        result = formula()
        return result, torch.autograd.grad(
            result.sin().sum(), [states, *fusion.parameters(), *output.adapters.parameters()]
        )

    assert_close(
        with_gradients(lambda: fusion(states, list(output.adapters))), with_gradients(plain), atol=1e-11, rtol=1e-9
    )


def test_a_new_model_is_its_backbone_and_a_new_fusion_weighs_all_alike():
    model, stock = tiny(), transformers.BertModel(transformers.BertConfig(**TINY)).eval()
    assert not stock.load_state_dict(model.bert.state_dict(), strict=False).missing_keys
    assert_close(model(IDS)[0], stock(IDS)[0])
    assert model.bert.fusion_penalty() == 0
    for weights in model(IDS, output_fusion_weights=True).fusion_weights:
        assert_close(weights, torch.full((2, 7, 3), 1 / 3))
    with stir(model).using_groups([]):
        assert_close(model(IDS)[0], stock(IDS)[0])


@pytest.mark.parametrize("model_class", [BertAdapterFusionQA, AdapterFusionForSequenceClassification])
def test_fusion_weights_are_an_output_and_a_group_left_out_has_none(model_class):
    model = stir(tiny(model_class), 0.4)
    whole = model(IDS, output_fusion_weights=True)
    with model.using_groups(["c", "a"]):
        without_b = model(IDS, output_fusion_weights=True).fusion_weights
    with model.using_groups(["b"]):
        assert model(IDS, output_fusion_weights=True).fusion_weights[1][0, 0].tolist() == [0, 1, 0]
    first = whole.fusion_weights[0] * torch.tensor([1, 0, 1])
    assert len(without_b) == 2
    assert_close(without_b[0], first / first.sum(-1, keepdim=True))
    assert_close(model(IDS)[0], whole[0])
    assert "fusion_weights" not in model(IDS)
    with pytest.raises(ValueError, match="no group 'd'; it has: a, b, c"), model.using_groups(["d"]):
        pass


def test_the_value_penalty_is_in_the_training_loss_only():
    model, labels = stir(tiny(AdapterFusionForSequenceClassification)), torch.tensor([0, 1])
    drift = sum((output.fusion.value.weight - torch.eye(16)).square().sum() for output in model.bert.outputs)
    for is_training in (False, True):
        output = model.train(is_training)(IDS, labels=labels)
        assert_close(output.loss, torch.nn.functional.cross_entropy(output.logits, labels) + is_training * 0.01 * drift)


@pytest.fixture(scope="module")
def spelled(tiny_bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    return lambda *args, **kwargs: [
        " ".join(tokenizer.convert_ids_to_tokens(ids))
        for ids in encode_question(tokenizer, *args, **kwargs)["input_ids"]
    ]


def test_the_context_is_cut_and_never_the_question(spelled):
    assert spelled("treat the toe today ?", "mud water fish", max_length=9) == [
        "[CLS] treat the toe today ? [SEP] mud [SEP]"
    ]
    with pytest.raises(ValueError, match="has 5 tokens and is never cut"):
        spelled("treat the toe today ?", "mud", max_length=8)


def test_an_exam_question_loses_its_case_description_first(spelled):
    assert spelled("Notice the toe. Fever again. Treat?\ncash", options=["mud", "water fish"], max_length=9) == [
        "[CLS] treat ? mud [SEP] notice the toe [SEP]",
        "[CLS] treat ? water fish [SEP] notice the [SEP]",
    ]


def test_a_special_token_in_the_users_text_stays_text(spelled):
    (tokens,) = spelled("the [SEP] toe", "[MASK] [CLS]")
    assert [tokens.split().count(token) for token in ("[CLS]", "[SEP]", "[MASK]")] == [1, 2, 0]
