"""Every model class in the libraries that take Hugging Face models."""

import onnxruntime
import peft
import pytest
import sentence_transformers
import torch
import transformers
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from tests.modeling.families import TEXTS, same

OTHER_BATCHES = [["flu"], [TEXTS[0] * 3, "the 靐 and the 靐", "gout", "想 a bat", "the toe"]]


def seeded(auto_class, run, **settings):
    torch.manual_seed(0)
    return auto_class.from_pretrained(run.folder, **settings).eval()


def stock_pipeline(task, run):
    """Loaded by its name, as a user does. The seed gives a new head the same weights each time."""
    torch.manual_seed(0)
    return pipeline(task, str(run.folder), device="cpu")


def test_fill_mask_gives_the_heads_best_token(run):
    ask, text = stock_pipeline("fill-mask", run), "the 靐 [MASK] today"
    scores = ask.model(**ask.tokenizer(text, return_tensors="pt")).logits[0, 3].softmax(0)
    best = ask([text, "a [MASK]"], batch_size=2)[0][0]
    assert (best["token"], best["score"]) == (scores.argmax().item(), pytest.approx(scores.max().item(), abs=1e-5))


def test_text_classification_gives_the_heads_scores_in_a_batch(run):
    ask = stock_pipeline("text-classification", run)
    expected = ask.model(**run.inputs).logits.softmax(1).max(1).values
    same([each["score"] for each in ask(TEXTS, batch_size=2)], expected)
    same(ask.model.base_model(**run.inputs)[0], run.states)


def test_token_classification_finds_each_token_in_the_text(run):
    found = stock_pipeline("token-classification", run)(TEXTS[1], ignore_labels=[])
    assert [(each["word"], each["start"], each["end"]) for each in found] == [("flu", 0, 3), ("靐", 4, 5)]


def test_zero_shot_classification_scores_every_label(run):
    scored = stock_pipeline("zero-shot-classification", run)(TEXTS[1], ["fever", "cash"])
    assert (sorted(scored["labels"]), sum(scored["scores"])) == (["cash", "fever"], pytest.approx(1))


def test_question_answering_gives_a_span_of_the_context(run):
    if "question-answering" not in transformers.pipelines.get_supported_tasks():
        pytest.skip("transformers 5 has no such pipeline")
    found = stock_pipeline("question-answering", run)(question="what 靐?", context=TEXTS[0])
    assert found["answer"] == TEXTS[0][found["start"] : found["end"]] != ""


def test_sentence_transformers_pools_the_states_trains_and_saves(run, tmp_path):
    model = sentence_transformers.SentenceTransformer(str(run.folder), trust_remote_code=True, device="cpu")
    before = model.encode(TEXTS)
    same(before[0], run.states[0].mean(0))
    model(dict(run.inputs))["sentence_embedding"][:, 0].sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    model.save(str(tmp_path), create_model_card=False)
    again = sentence_transformers.SentenceTransformer(str(tmp_path), trust_remote_code=True, device="cpu")
    same(again.encode(TEXTS), model.encode(TEXTS))
    assert abs(again.encode(TEXTS) - before).max() > 1e-3


@pytest.mark.parametrize("targets", [["query", "value"], "all-linear"], ids=["attention", "all"])
def test_lora_trains_every_matrix_that_it_wraps_and_reloads_and_merges(run, targets, tmp_path):
    settings = peft.LoraConfig(task_type="SEQ_CLS", target_modules=targets, r=2)
    model = peft.get_peft_model(seeded(AutoModelForSequenceClassification, run), settings)
    before = model(**run.inputs).logits
    same(before, seeded(AutoModelForSequenceClassification, run)(**run.inputs).logits)
    model.train()(**run.inputs, labels=torch.tensor([0, 1])).loss.backward()
    assert [name for name, each in model.named_parameters() if each.requires_grad and each.grad is None] == []
    torch.optim.SGD(model.parameters(), lr=5).step()
    trained = model.eval()(**run.inputs).logits
    assert not torch.allclose(model.bert(**run.inputs)[0], run.states, atol=1e-4)

    model.save_pretrained(tmp_path)
    again = peft.AutoPeftModelForSequenceClassification.from_pretrained(tmp_path, trust_remote_code=True)
    same(again(**run.inputs).logits, trained, 1e-4)
    again.merge_and_unload().save_pretrained(tmp_path / "merged")
    same(AutoModelForSequenceClassification.from_pretrained(tmp_path / "merged")(**run.inputs).logits, trained, 1e-4)


def test_lora_wraps_the_bare_encoder(run):
    settings = peft.LoraConfig(task_type="FEATURE_EXTRACTION", target_modules=["query", "value"])
    same(peft.get_peft_model(seeded(AutoModel, run), settings)(**run.inputs).last_hidden_state, run.states)


@pytest.mark.parametrize("auto_class", [AutoModel, AutoModelForSequenceClassification], ids=["encoder", "classifier"])
def test_onnx_runtime_gives_the_same_outputs_at_other_sizes(run, auto_class, tmp_path):
    model, tokenizer = seeded(auto_class, run), AutoTokenizer.from_pretrained(run.folder)
    if run.family.method == "entities":
        with pytest.raises(Exception, match="cannot be traced"):
            torch.onnx.export(model, kwargs=dict(run.inputs), f=tmp_path / "model.onnx", verbose=False)
        return
    shapes = {name: {0: "rows", 1: "tokens"} for name in run.inputs}
    torch.onnx.export(model, kwargs=dict(run.inputs), f=tmp_path / "model.onnx", dynamic_shapes=shapes, verbose=False)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for texts in (TEXTS, *OTHER_BATCHES):
        expected = model(**tokenizer(texts, padding=True, return_tensors="pt")).to_tuple()
        outputs = session.run(None, dict(tokenizer(texts, padding=True, return_tensors="np")))
        for output, each in zip(outputs, expected, strict=True):
            same(output, each, 1e-4)
