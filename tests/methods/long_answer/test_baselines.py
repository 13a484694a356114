import numpy as np
import pytest
import torch
import transformers

from knowfuse import Attribute, Sense
from knowfuse.methods.long_answer.baselines import Baselines
from knowfuse.methods.ranking import Outcome
from knowfuse.methods.untouched import Untouched
from tests.samples import ATTRIBUTES


def first_scores(predictors):
    return {name: next(each) for name, each in predictors.items()}


@pytest.mark.parametrize(
    ("scores", "right", "hit", "rank"),
    [([3, 2, 1], 0, 1, 1), ([3, 2, 1], 2, 0, 3), ([0, 0, 0, 0], 0, 0.25, 2.5), ([5, 1, 1], 1, 0, 2.5)],
)
def test_ties_count_as_a_fair_draw(scores, right, hit, rank):
    outcome = Outcome.of(np.array(scores), right)
    assert (outcome.hit, outcome.rank) == (hit, rank)


def test_senses_are_counted_per_word_and_matched_with_their_sentences():
    train = [Sense("bat", "club", "swing it"), Sense("bat", "club", "hit it"), Sense("bat", "animal", "dark cave")]
    train += [Sense("dog", "animal", "woof")] * 5
    baselines = Baselines("sense", train, [(Sense("bat", "animal", "a dark cave club"), ["animal", "club"])])
    scores = first_scores(baselines.without_model())
    assert scores["most_frequent"].tolist() == [1, 2]
    assert (scores["name_overlap"].argmax(), scores["text_overlap"].argmax()) == (1, 0)


def test_the_baselines_do_not_see_the_hidden_name_either():
    baselines = Baselines("entity", [], [(Attribute("gout", "definition", "gout is not flu"), ["flu", "gout"])])
    assert first_scores(baselines.without_model())["name_overlap"].argmax() == 0


@torch.no_grad()
def test_the_backbones_scores_are_those_that_a_user_would_work_out(make_trainer, tiny_bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    stock = transformers.BertForMaskedLM.from_pretrained(tiny_bert)

    def cosine(*texts):
        means = [stock.bert(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in texts]
        return torch.cosine_similarity(*means).item()

    names, text = ["flu", "hay fever"], "notice the pollen"
    train = [Attribute("hay fever", "symptom", "notice the pollen today")]
    baselines = Baselines("entity", train, [(Attribute("hay fever", "symptom", text), names)])
    scores = first_scores(baselines.with_backbone(Untouched(make_trainer(ATTRIBUTES).backbone)))
    to_names = [cosine(text, name) for name in names]
    assert scores["backbone_as_embedder"] == pytest.approx(to_names, abs=1e-5)
    nearest = [to_names[0], cosine(text, train[0].text)]
    assert scores["backbone_as_embedder_of_all_texts"] == pytest.approx(nearest, abs=1e-5)
    filled = stock(**tokenizer(f"[MASK]: {text}", return_tensors="pt")).logits[0, 1].log_softmax(0)
    means = [filled[tokenizer(name, add_special_tokens=False).input_ids].mean().item() for name in names]
    assert scores["backbone_as_mask_filler"] == pytest.approx(means, abs=1e-5)
