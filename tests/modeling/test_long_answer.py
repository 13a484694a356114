"""The scores, against values worked out another way, and the pipeline."""

import pytest
import torch
import transformers
from torch.testing import assert_close

from knowfuse import BertForLongAnswerPrompt, LongAnswerPipeline, LongAnswerPromptConfig
from tests.samples import ATTRIBUTES, SENSES, SIGNS

CANDIDATES = [[5, 6, 7], [5, 8, -2], [9, 6, 7]]
BANK = {"word": "bank", "sentence": "today the bank and the mud"}


def scores_and_slot(answer):
    torch.manual_seed(0)
    sizes = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = BertForLongAnswerPrompt(LongAnswerPromptConfig(answer=answer, initializer_range=1.0, **sizes)).eval()
    states = torch.randn(1, 5, 8)
    positions, focus_mask = torch.tensor([[1, 2, 3]]), torch.tensor([[0, 0, 0, 0, 1]])
    scores = model.score(states, positions, torch.tensor([[*CANDIDATES, [-100] * 3]]), focus_mask)[0]
    assert scores[3] < -1e8
    return model, scores[:3], model.cls.predictions.transform(states[0, 1:4] + states[0, 4])


def embedding(model, token):
    return model.get_input_embeddings().weight[token] if token >= 0 else model.virtual_embeddings.weight[-1 - token]


def test_a_discrete_score_averages_log_probabilities_over_each_positions_own_tokens():
    model, scores, slot = scores_and_slot("discrete")

    def logit(at, token):
        return slot[at] @ embedding(model, token)

    normalisers = [
        torch.stack([logit(at, token) for token in tokens]).logsumexp(0)
        for at, tokens in enumerate([(5, 9), (6, 8), (7, -2)])
    ]
    expected = [sum(logit(at, token) - normalisers[at] for at, token in enumerate(answer)) for answer in CANDIDATES]
    assert_close(scores, torch.stack(expected) / 3)


def test_a_similarity_score_is_the_cosine_of_two_means():
    model, scores, slot = scores_and_slot("similarity")
    centre = model.virtual_embeddings.weight[0]
    answers = torch.stack([sum(embedding(model, token) for token in answer) / 3 - centre for answer in CANDIDATES])
    assert_close(scores, torch.cosine_similarity(slot.mean(0), answers) / 0.05)


def pipeline_of(trainer):
    return transformers.pipeline("long-answer", trainer.args.output_dir, pipeline_class=LongAnswerPipeline)


def test_the_pipeline_ranks_a_words_senses(senses_run):
    ask = pipeline_of(senses_run)
    first, second = ask(BANK)["sense"]
    assert (first["label"], first["score"] + second["score"]) == ("the edge of a river", pytest.approx(1))
    assert ask({"word": "Bank", "sentence": "today the bank and the loan"}, top_k=1)["sense"][0]["label"].endswith(
        "money"
    )


def test_the_pipeline_ranks_candidates_that_it_never_trained_on(senses_run, attributes_run):
    ranked = pipeline_of(senses_run)(BANK, senses=["a place that keeps money safe", "the edge of a river bed"])["sense"]
    assert ranked[0]["label"] == "the edge of a river bed"
    ranked = pipeline_of(attributes_run)({"text": "notice the pollen", "entities": ["bad gout", "bad hay fever"]})
    assert (ranked["entity"][0]["label"], len(ranked["category"])) == ("bad hay fever", 2)


def test_batches_give_the_answers_of_single_questions(senses_run):
    ask, queries = pipeline_of(senses_run), [*SENSES[::20], {**BANK, "senses": ["a", "b c", "d"]}, BANK]
    for batched, query in zip(ask(queries, batch_size=3), queries, strict=True):
        assert batched["sense"] == [
            {**each, "score": pytest.approx(each["score"], abs=1e-5)} for each in ask(query)["sense"]
        ]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("the bank", "needs a word and a sentence"),
        ({**BANK, "word": "mud"}, "not in the infused dictionary"),
        ({**BANK, "senses": "a river"}, "list of one or more"),
        ({**BANK, "sneses": ["a river"]}, "unknown argument 'sneses'"),
        ({**BANK, "entities": ["flu"]}, "does not rank entities"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(senses_run, query, message):
    with pytest.raises(ValueError, match=message):
        pipeline_of(senses_run)(query)


def test_neither_the_order_of_candidates_nor_a_misspelt_keyword_changes_the_answer_unnoticed(attributes_run):
    ask = pipeline_of(attributes_run)
    assert ask("the toe", entities=["gout", "Gout"]) == ask("the toe", entities=["Gout", "gout"])
    with pytest.raises(ValueError, match="unknown argument 'candidate_labels'"):
        ask("the toe", candidate_labels=["gout"])


def test_continuous_answers_refuse_unseen_candidates(make_trainer):
    trainer = make_trainer(SENSES, answer="continuous")
    with pytest.raises(ValueError, match="only what it was infused with"):
        LongAnswerPipeline(trainer.model, trainer.processing_class)(BANK, senses=["a lake"])


def test_a_checkpoint_saved_with_a_task_head_does_not_rank_with_random_prompts(senses_run, tmp_path):
    transformers.AutoModelForMaskedLM.from_pretrained(senses_run.args.output_dir).save_pretrained(tmp_path)
    senses_run.processing_class.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="task head"):
        transformers.pipeline("long-answer", str(tmp_path), pipeline_class=LongAnswerPipeline)


@torch.no_grad()
def by_cosine(ask, text, names):
    def vector(text):
        return ask.model(**ask.tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1)

    cosines = torch.cat([torch.cosine_similarity(vector(text), vector(name)) for name in names])
    return pytest.approx(dict(zip(names, (cosines / 0.04).softmax(0).tolist(), strict=True)), abs=1e-4)


def entity_scores(answer):
    return {each["label"]: each["score"] for each in answer["entity"]}


def test_an_embedding_score_is_the_plain_cosine_with_the_name_also_once_the_weights_have_moved(attributes_run):
    ask, text, own = pipeline_of(attributes_run), "the bank today", ["gout", "the river", "mud"]
    for _ in range(2):
        assert entity_scores(ask(text)) == by_cosine(ask, text, list(SIGNS))
        assert entity_scores(ask(text, entities=own)) == by_cosine(ask, text, own)
        ask.model.bert.encoder.layer[-1].output.LayerNorm.bias.data += 1


def test_the_saved_index_spares_encoding_the_names_again(attributes_run):
    ask, rows = pipeline_of(attributes_run), []
    ask.model.bert.embeddings.register_forward_hook(lambda module, inputs, output: rows.append(len(output)))
    ask("the toe")
    assert rows == [1, 2], "the question, and the two names that check the index"


def test_a_batch_may_mix_questions_with_and_without_their_own_entities(attributes_run):
    ask = pipeline_of(attributes_run)
    queries = [{"text": "the toe"}, {"text": "the mud", "entities": ["river", "gout"]}, {"text": "the urine " * 99}]
    for batched, query in zip(ask(queries, batch_size=3), queries, strict=True):
        assert entity_scores(batched) == pytest.approx(entity_scores(ask(query)), abs=1e-4)


@pytest.mark.parametrize("answer", ["embedding", "similarity", "discrete"])
def test_the_whole_of_a_long_text_is_read(make_trainer, answer):
    trainer = make_trainer(ATTRIBUTES, answer=answer)
    ask, start = LongAnswerPipeline(trainer.model.eval(), trainer.processing_class), "the bank " * 600
    first, second = (entity_scores(ask(start + end * 30)) for end in ("toe ", "pollen "))
    assert first != pytest.approx(second, abs=1e-6)
