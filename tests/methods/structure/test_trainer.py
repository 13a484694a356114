import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from knowfuse import InputError
from knowfuse.methods.structure.packing import draw_for
from tests.samples import CORPUS, STRUCTURES


def test_the_report(structure_run):
    folder = Path(structure_run.args.output_dir)
    report = json.loads((folder / "infusion_report.json").read_bytes())
    probe, vocabulary = report["probe"], report["vocabulary"]
    assert probe["after"] > probe["before"] and probe["baseline"] > 0.5
    assert (
        sum(probe["bands"][band]["n"] for band in probe["bands"].keys() - {"overall", "beside_unknown", "unknown"})
        == probe["n"]
    )
    assert probe["bands"]["unknown"]["before"]["value"] == 0
    assert (probe["model"], probe["to_beat"]) == ("before_held_out", "counts_of_neighbours")
    assert probe["gain"] == probe["bands"]["overall"]["gain"]
    assert probe["gain"]["value"] == pytest.approx(probe["after"] - probe["baseline"])
    assert (report["knowledge"]["used"], report["corpus"]["used"]) == (len(STRUCTURES), len(CORPUS))
    assert report["coverage"]["most_frequent_missing"] == ["州", "广"]
    assert (vocabulary["added_tokens"], vocabulary["composed_characters"]) == (4, 8)
    held_out = "".join(structure_run.text.held_out)
    chinese = sum(character > "\u4e00" and character != "，" for character in held_out)
    rates = [sum(map(held_out.count, unknown)) / chinese for unknown in ("广州简称穗龘", "广州")]
    assert [vocabulary[f"chinese_unk_rate_{when}"] for when in ("before", "after")] == pytest.approx(rates)
    assert (folder / "frequencies.png").stat().st_size > 5000


@pytest.mark.parametrize("structure_loss", [True, False])
@pytest.mark.parametrize("word_task", ["mlm", "mac", "plm"])
def test_each_word_task_learns_with_and_without_the_structure_loss(make_structure_trainer, word_task, structure_loss):
    trainer = make_structure_trainer(
        word_task=word_task, structure_loss=structure_loss, max_steps=40, learning_rate=5e-3, sampled_characters=8
    )
    batch = trainer.data_collator([trainer.train_dataset[at] for at in range(32)])
    words_only = {key: value for key, value in batch.items() if not key.startswith(("structure", "sampled"))}
    before, unit = trainer.model(**words_only).loss, trainer.model.structure_activation.dense.weight.clone()
    trainer.model(**batch).loss.backward()
    assert all(parameter.grad is not None for parameter in trainer.model.parameters())
    trainer.infuse()
    assert trainer.model(**words_only).loss < 0.9 * before
    assert torch.equal(unit, trainer.model.structure_activation.dense.weight) != structure_loss
    loaded, info = transformers.AutoModel.from_pretrained(trainer.args.output_dir, output_loading_info=True)
    assert not info["missing_keys"] and not info["unexpected_keys"]
    torch.testing.assert_close(loaded(**batch).loss, trainer.model.eval()(**batch).loss)


def test_the_saved_model_knows_the_held_out_text_and_its_characters(make_structure_trainer):
    secret = "想草呆杏。" * 12
    seed = next(seed for seed in range(99) if draw_for(secret, seed) < 0.2)
    settings = {"max_steps": 200, "learning_rate": 5e-3, "sampled_characters": 8, "probe_fraction": 0.2, "seed": seed}
    trainer = make_structure_trainer([*CORPUS[::5], secret], **settings)
    assert secret in trainer.text.held_out
    trainer.infuse()
    probe = trainer.probes["probe"]
    is_secret = np.isin(probe.ids[probe.is_masked], trainer.processing_class.convert_tokens_to_ids(list(secret[:4])))
    assert is_secret.any() and not trainer.answers["after"]["probe"].hits[is_secret].any()
    fill = transformers.pipeline("fill-mask", trainer.args.output_dir, device="cpu")
    assert fill("想草呆杏。想[MASK]呆杏。想草呆杏。")[0]["token_str"] in secret[:4]


def test_the_parts_of_held_out_characters_train_after_the_probe(make_structure_trainer):
    seed = next(seed for seed in range(999) if draw_for("的", seed) < 0.05)
    trainer = make_structure_trainer(seed=seed, max_steps=6, learning_rate=1e-2)
    # Only 的 has this part.
    part = trainer.processing_class.part_vocabulary["勺"]

    def vector():
        return trainer.model.composer.parts.weight[part].clone()

    first = vector()
    _, probed = trainer.train_and_probe(vector)
    assert torch.equal(first, probed) and not torch.equal(probed, vector())
    trainer.save_model()
    assert "的" in trainer.characters.held_out
    assert make_structure_trainer(model=trainer.args.output_dir).characters.held_out == {}


def test_from_scratch_needs_no_weights(make_structure_trainer, tiny_bert, tmp_path):
    corpus = [f"{number}果" + "水" * 30 for number in range(200)]
    shutil.copytree(tiny_bert, tmp_path / "shape", ignore=shutil.ignore_patterns("*.safetensors"))
    trainer = make_structure_trainer(
        corpus, model=tmp_path / "shape", from_scratch=True, max_steps=20, learning_rate=1e-2
    )
    report = trainer.infuse()
    assert (report["probe"]["after"] > 0.6, report["probe"]["before"]) == (True, None)
    assert trainer.model.cls.predictions.decoder.weight is trainer.model.get_input_embeddings().weight


def test_continuing_from_a_checkpoint_starts_where_it_was_left(make_structure_trainer):
    # 相 is added, and is a part of 湘 and 想, which gave way to its own parts.
    table = {**STRUCTURES, "相": "⿰木目", "湘": "⿰氵相"}
    first = make_structure_trainer([*CORPUS, "相"], table, probe_fraction=0)
    first.infuse()
    for knowledge in (table, {"想": table["想"], "相": table["相"]}):
        again = make_structure_trainer(["苹果是水果，想是想。"] * 3, knowledge, first.args.output_dir, seed=7)
        assert again.characters.added.keys() - first.characters.added.keys() == {"想"}
        assert (again.characters.held_out, again.characters.fitted) == ({}, first.characters.fitted)
        ends = [
            each.model.eval()(**each.processing_class("穗是想的靐湘", return_tensors="pt")) for each in (again, first)
        ]
        torch.testing.assert_close(ends[0][0], ends[1][0])
    again.infuse()


def test_lamb_takes_over_for_large_batches(make_structure_trainer):
    large = make_structure_trainer(per_device_train_batch_size=256, gradient_accumulation_steps=4)
    before = large.model.get_input_embeddings().weight.clone()
    assert large.infuse()["settings"]["lamb"] and not torch.equal(before, large.model.get_input_embeddings().weight)
    assert "Lamb" in repr(large.optimizer.optimizer.__class__)
    assert not make_structure_trainer(per_device_train_batch_size=1023).args.lamb


def test_the_stock_trainer_evaluates_without_keeping_logits(structure_run, tmp_path):
    args = transformers.TrainingArguments(str(tmp_path), use_cpu=True, report_to="none", label_names=["labels"])
    trainer = transformers.Trainer(structure_run.model, args, structure_run.data_collator)
    result = trainer.predict(structure_run.train_dataset)
    is_chosen = result.label_ids != -100
    assert result.metrics["test_loss"] > 0 and (result.predictions == result.label_ids)[is_chosen].mean() > 0.15


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"corpus": ["only English here", "こんにちは"]}, "the corpus has no Chinese in it"),
        ({"corpus": ["水果", "English"], "probe_fraction": 0.5, "seed": 0}, "all of the corpus's Chinese was held out"),
        ({"knowledge": {"猫": "⿰犭苗"}}, "its vocabulary has 0 of the table's characters"),
        ({"max_seq_length": 512}, "the backbone takes at most 160 tokens"),
        ({"word_task": "nsp"}, "--word_task must be one of mlm, mac, plm"),
    ],
)
def test_refusals(make_structure_trainer, settings, message):
    with pytest.raises(InputError, match=message):
        make_structure_trainer(**settings)
