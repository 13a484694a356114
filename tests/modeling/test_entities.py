import pytest
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, BertModel

from knowfuse.modeling.modeling_entities import MECHANISMS as KNOWN
from tests.methods.entities.samples import facts_used, knowledge_of, parts_of
from tests.modeling.families import EACH_MECHANISM, FAMILIES, MECHANISMS, TEXTS, same

MODELS = {**EACH_MECHANISM, "all": FAMILIES["entities"]}


@pytest.fixture(params=MODELS)
def untrained(request, tiny_bert, tmp_path):
    return parts_of(MODELS[request.param].trainer(tiny_bert, tmp_path))


def stirred(model):
    torch.manual_seed(0)
    for weight in model.bert.mechanisms.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return model


def encoded(tokenizer, *texts):
    return tokenizer(*texts, padding=True, return_tensors="pt")


def assert_is_backbone(model, tokenizer, tiny_bert, *texts):
    expected = BertModel.from_pretrained(tiny_bert)(**encoded(AutoTokenizer.from_pretrained(tiny_bert), *texts))
    output, is_real = model(**(inputs := encoded(tokenizer, *texts))), inputs["attention_mask"].bool()
    same(output.last_hidden_state[is_real], expected.last_hidden_state[is_real])
    same(output.pooler_output, expected.pooler_output)


def test_the_suite_has_every_mechanism():
    assert list(MECHANISMS) == list(KNOWN)


def test_with_no_entity_the_untrained_model_is_its_backbone(untrained, tiny_bert):
    assert_is_backbone(*untrained, tiny_bert, ["the mud and the toe", ""], ["a cave", "water"])


def test_with_its_gates_at_zero_a_model_is_its_backbone_whatever_its_other_weights(untrained, tiny_bert):
    model, tokenizer = stirred(untrained[0]), untrained[1]
    with pytest.raises(AssertionError, match="not close"):
        assert_is_backbone(model, tokenizer, tiny_bert, TEXTS)
    for mechanism in model.bert.mechanisms.values():
        mechanism.gate.data.zero_()
    assert_is_backbone(model, tokenizer, tiny_bert, TEXTS, TEXTS[::-1])


def test_a_row_and_what_it_uses_do_not_depend_on_its_batch(untrained):
    model, tokenizer = stirred(untrained[0]), untrained[1]
    texts = ["flu", "the mud", "bank bank cash, the flu and the river later", ""]
    together = model(**encoded(tokenizer, texts), output_knowledge=True)
    for row, text in enumerate(texts):
        alone = model(**encoded(tokenizer, text), output_knowledge=True)
        same(alone[0][0], together[0][row, : alone[0].shape[1]])
        uses = [use._replace(row=0) for use in together.knowledge if use.row == row]
        assert uses == [use._replace(weight=pytest.approx(use.weight, abs=1e-5)) for use in alone.knowledge]


def test_a_batch_with_no_entity_gives_every_weight_a_gradient(untrained):
    model, tokenizer = untrained
    model(**encoded(tokenizer, "the mud"))[0].square().sum().backward()
    gradients = [weight.grad for weight in model.bert.mechanisms.parameters()]
    assert all(each is not None and each.isfinite().all() for each in gradients)


def test_every_mechanism_that_looks_up_tells_what_it_used(untrained):
    model, tokenizer = untrained
    used = model.knowledge_used(tokenizer, "the mud", "a Flu")
    assert {each["mechanism"] for each in used} == set(model.config.mechanisms) - {"side_adapters"}
    assert all((each["mention"], each["start"], each["end"]) == ("Flu", 2, 5) for each in used)
    assert all(0 <= each["weight"] <= 1 + 1e-6 and (each["fact"] or {}).get("head", "flu") == "flu" for each in used)


def test_a_mention_with_a_masked_token_does_not_give_itself_away(tiny_bert, tmp_path):
    model, tokenizer = parts_of(MODELS["all"].trainer(tiny_bert, tmp_path))
    inputs = encoded(tokenizer, "today again flu")
    inputs["input_ids"][0, 2] = tokenizer.mask_token_id
    assert {use.start for use in model(**inputs, output_knowledge=True).knowledge} == {3}


def test_hidden_states_and_attentions_have_the_texts_length_and_half_precision_works(tiny_bert, tmp_path):
    (trainer := MODELS["all"].trainer(tiny_bert, tmp_path)).infuse()
    inputs = encoded(trainer.processing_class, TEXTS)
    model = AutoModel.from_pretrained(tmp_path, attn_implementation="eager")
    output, length = model(**inputs, output_hidden_states=True, output_attentions=True), inputs["input_ids"].shape[1]
    assert [each.shape[1] for each in output.hidden_states] == [length] * 3
    assert [each.shape[2:] for each in output.attentions] == [(length, length)] * 2
    same(output.hidden_states[-1], output.last_hidden_state)
    for dtype in (torch.bfloat16, torch.float16):
        same(AutoModel.from_pretrained(tmp_path, dtype=dtype)(**inputs)[0].float(), output[0], 0.2)


def test_another_models_marks_are_refused(make_entities_trainer):
    model, _ = parts_of(make_entities_trainer("sentence_tree", knowledge_of([("flu", "treat", "mud")])))
    with pytest.raises(ValueError, match="use the tokenizer saved with it"):
        model(input_ids=torch.tensor([[2, 9, 3]]), token_type_ids=torch.tensor([[0, 10, 0]]))


class TestTheSentenceTree:
    @pytest.fixture
    def parts(self, make_entities_trainer):
        facts = [("hay fever", "notice", "pollen"), ("hay fever", "treat", "mud water"), ("gout", "place", "toe")]
        return parts_of(make_entities_trainer("sentence_tree", knowledge_of(facts)))

    def test_one_layer_lets_a_token_see_only_what_the_mask_allows(self, parts):
        (model, tokenizer), given = parts, {}
        layer = model.bert.encoder.layer[0]
        layer.register_forward_hook(lambda _, inputs, __: given.update(states=inputs[0], bias=inputs[1]))
        model.bert.embeddings.position_embeddings.register_forward_hook(lambda _, at, __: given.update(positions=at[0]))
        model(**encoded(tokenizer, "hay fever and gout"))

        # [CLS] hay fever and gout [SEP] | notice pollen | place toe | treat mud water
        assert given["positions"].tolist() == [[0, 1, 2, 3, 4, 5, 3, 4, 5, 6, 3, 4, 5]]
        expected = torch.zeros(13, 13, dtype=torch.bool)
        for group in ([0, 1, 2, 3, 4, 5], [1, 2, 6, 7], [4, 8, 9], [1, 2, 10, 11, 12]):
            expected[torch.tensor(group)[:, None], torch.tensor(group)] = True
        states, bias = given["states"].detach(), given["bias"]
        jacobian = torch.autograd.functional.jacobian(lambda each: layer(each, bias)[0].view(13, -1)[:, 0], states)
        assert torch.equal(jacobian.abs().sum((1, 3)) > 0, expected)

    def test_a_name_that_comes_again_waits_for_the_others(self, parts):
        parts[0].config.max_spliced_tokens = 4
        assert [each[0] for each in facts_used(*parts, "gout gout hay fever")] == ["gout", "hay fever"]

    def test_text_that_fills_the_window_keeps_it_and_every_mention_has_its_turn(self, parts):
        model, tokenizer = parts
        inputs = tokenizer("hay fever " * 100, truncation=True, max_length=160, return_tensors="pt")
        model.config.max_spliced_tokens = 2 * 79 + 4
        output = model(**inputs, output_knowledge=True)
        assert output[0].shape[1] == 160 and output[0].isfinite().all()
        assert sorted(use.start for use in output.knowledge) == [1, *range(1, 159, 2)]


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"mechanisms": "sentence_tree"}, 4),
        ({"mechanisms": "fusion", "neighbours": "graph"}, 32),
        ({"mechanisms": "tags", "tags": ["notice", "treat"]}, 32),
        ({"mechanisms": "fact_memory"}, 3001),
    ],
)
def test_thousands_of_facts_by_one_relation_do_not_hide_another(make_entities_trainer, settings, count):
    facts = [*(("flu", "notice", f"sign {at}") for at in range(3000)), ("flu", "treat", "water")]
    used = facts_used(*parts_of(make_entities_trainer(knowledge=knowledge_of(facts), **settings)), "the flu")
    assert len(set(used)) == count and facts[-1] in used


def test_fusion_is_equation_31_at_a_mention(make_entities_trainer, tiny_bert):
    model, tokenizer = parts_of(make_entities_trainer("fusion", knowledge_of([("flu", "treat", "mud")])))
    fusion, inputs = stirred(model).bert.mechanisms["fusion"], encoded(tokenizer, "the flu")
    states = BertModel.from_pretrained(tiny_bert)(inputs["input_ids"])[0][0]
    token, entity = functional.layer_norm(states[2], [32]), model.bert.store["entity_vectors"][0]
    fused = fusion.out.weight @ functional.gelu(fusion.of_token(token) + fusion.project.weight @ entity)
    # With scores of zero, each token gives half of its attention to the one mention.
    fusion.attention.ask.weight.data.zero_()
    fusion.attention.ask.bias.data.zero_()
    sizes, shares = states.square().mean(1, keepdim=True).sqrt(), torch.tensor([[0.5], [0.5], [1.5], [0.5]])
    same(model(**inputs)[0][0], states + fusion.gate * sizes * shares * fused, 1e-4)


def test_a_memory_reads_the_nearest_entries_by_their_softmax(make_entities_trainer):
    vectors = {"flu": [3, 1], "mud": [3, 2], "toe": [-3, -1], "cave": [-3, -2]}
    knowledge = knowledge_of([("flu", "treat", "mud"), ("toe", "treat", "cave")])
    model, tokenizer = parts_of(make_entities_trainer("entity_memory", knowledge, vectors=vectors, retrieved=2))
    cosine = torch.cosine_similarity(*torch.tensor([[[3.0, 1]], [[3.0, 2]]])).item()
    used = {each["entity"]["name"]: each["weight"] for each in model.knowledge_used(tokenizer, "flu")}
    assert list(used) == ["flu", "mud"]
    same(list(used.values()), (20 * torch.tensor([1, cosine])).softmax(0))
