"""Tiny random models of five architectures, each with a tokenizer of its own kind."""

import json
import os
import sys
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers
from tokenizers import models, pre_tokenizers, processors, trainers
from transformers import AutoModelForMaskedLM, AutoTokenizer

from knowfuse import Row
from tests.environments import output_of
from tests.methods.objectives.test_losses import FORMULAS
from tests.samples import ENTITIES, MENTIONS

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 160}
SPECIAL = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
ARCHITECTURES = {
    "bert": ("pieces", {"intermediate_size": 64}),
    "distilbert": ("pieces", {"hidden_dim": 64}),
    "roberta": ("trimmed bytes", {"intermediate_size": 64, "type_vocab_size": 1}),
    "xlm-roberta": ("unigram", {"intermediate_size": 64, "type_vocab_size": 1}),
    "modernbert": ("bytes", {"intermediate_size": 64, "cls_token_id": 0, "sep_token_id": 2}),
}
LOAD = """
import json, sys
sys.modules["knowfuse"] = None
from transformers import AutoModelForMaskedLM, AutoTokenizer
for folder in sys.argv[2:]:
    model, info = AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
    assert not info["missing_keys"], info
    ids = AutoTokenizer.from_pretrained(folder)(sys.argv[1], return_tensors="pt")["input_ids"]
    print(json.dumps(model(ids).logits[0, :, :5].tolist()))
"""


def tokenizer_of(kind):
    model, splitter, trainer = {
        "pieces": (models.WordPiece(unk_token="<unk>"), pre_tokenizers.BertPreTokenizer(), trainers.WordPieceTrainer),
        "unigram": (models.Unigram(), pre_tokenizers.Metaspace(), trainers.UnigramTrainer),
    }.get(kind, (models.BPE(), pre_tokenizers.ByteLevel(add_prefix_space=False), trainers.BpeTrainer))
    backend = tokenizers.Tokenizer(model)
    backend.pre_tokenizer = splitter
    texts = [*MENTIONS, *(" ".join(row.values()) for row in ENTITIES), "treat place notice"]
    unknown = {"unk_token": "<unk>"} if kind == "unigram" else {}
    backend.train_from_iterator(texts, trainer(vocab_size=110, special_tokens=list(SPECIAL.values()), **unknown))
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), kind == "trimmed bytes", False)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL)


@pytest.fixture(scope="module")
def runs(make_objectives_trainer, tmp_path_factory):
    trainers = {}
    for name, (kind, own) in ARCHITECTURES.items():
        folder, tokenizer = tmp_path_factory.mktemp(name), tokenizer_of(kind)
        tokenizer.save_pretrained(folder)
        settings = {"tokenizer_class": "PreTrainedTokenizerFast", **SPECIAL}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        config = transformers.AutoConfig.for_model(name, vocab_size=len(tokenizer), **SIZES, **IDS, **own)
        AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
        small = {"per_device_train_batch_size": 4, "max_train_samples": 30, "learning_rate": 1e-3}
        trainers[name] = make_objectives_trainer(list(FORMULAS), model=folder, **small)
        trainers[name].infuse()
    return trainers


@torch.no_grad()
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_padded_rows_give_the_stock_models_states_and_logits(runs, name):
    model, encoder = runs[name].backbone.model.eval(), runs[name].model.encoder
    rows = [Row([0, 9, 4, 11, 12, 2], [range(2, 4)], {3: 7, 1: 8}), Row([0, 4, 2], [range(1, 2)], {1: 5})]
    long, short = (model(torch.tensor([row.ids]), output_hidden_states=True) for row in rows)
    torch.testing.assert_close(encoder.fill(rows), torch.cat([long.logits[0, [3, 1]], short.logits[0, [1]]]))
    long, short = (model.base_model(torch.tensor([row.ids]))[0][0] for row in rows)
    torch.testing.assert_close(encoder.pool(rows), torch.stack([long[2:4].mean(0), short[1]]))
    torch.testing.assert_close(encoder.first(rows), torch.stack([long[0], short[0]]))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_mentions_and_words_fall_on_their_own_tokens(runs, name):
    trainer = runs[name]

    def spelled(passage, span):
        tokens = trainer.backbone.tokenizer.convert_ids_to_tokens(passage.ids[span.start : span.stop])
        return "".join(tokens).translate(str.maketrans("", "", "#Ġ▁"))

    for passage in trainer.material.trained.passages:
        for mention in passage.mentions:
            assert spelled(passage, mention.span) == trainer.knowledge.name(*mention.entities).replace(" ", "")
        words = [spelled(passage, word) for word in passage.words]
        assert [word for word in words if word][-4:] == ["in", "the", "night", "."]


def test_each_result_loads_without_knowfuse_and_without_trusting_code(runs):
    folders = [trainer.args.output_dir for trainer in runs.values()]
    printed = output_of(os.environ.get("KNOWFUSE_OTHER_PYTHON", sys.executable), "-c", LOAD, MENTIONS[0], *folders)
    for line, trainer, folder in zip(printed.splitlines(), runs.values(), folders, strict=True):
        ids = AutoTokenizer.from_pretrained(folder)(MENTIONS[0], return_tensors="pt")["input_ids"]
        expected = trainer.backbone.model(ids).logits[0, :, :5]
        torch.testing.assert_close(torch.tensor(json.loads(line)), expected, atol=1e-4, rtol=0)
        assert "It is a stock model" in Path(folder, "README.md").read_text(encoding="utf-8")
