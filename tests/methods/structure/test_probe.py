import numpy as np
import pytest
import torch
from transformers import BertForMaskedLM

from knowfuse.intervals import estimate
from knowfuse.methods.structure.bands import frequency_bands
from knowfuse.methods.structure.neighbours import guess_from_neighbours
from knowfuse.methods.structure.packing import HoldOut, pack

PLAIN = {"structure_loss": False, "add_characters": False, "compose_characters": False}


def test_bands_are_shares_of_the_chinese_text():
    counts = {"的": 600, "是": 300, "水": 60, "果": 30, "穗": 9, "龘": 1, "。": 5000}
    assert list(frequency_bands(counts).values()) == ["common", "common", "middle", "middle", "rare", "rare"]


def test_every_arm_gets_the_same_questions_and_before_is_the_backbone(make_structure_trainer, tiny_bert):
    ours, plain = (make_structure_trainer(probe_fraction=0.5, **settings) for settings in ({}, PLAIN))
    assert np.array_equal(ours.probes["probe"].is_masked, plain.probes["probe"].is_masked)
    assert np.array_equal(ours.probes["probe"].bands, plain.probes["probe"].bands)
    assert {"common", "unknown"} <= set(ours.probes["probe"].bands)

    probe, backbone = plain.probes["probe"], BertForMaskedLM.from_pretrained(tiny_bert).eval()
    ids, expected, seen = torch.from_numpy(probe.ids), [], []
    for row, is_masked in zip(ids.split(30), torch.from_numpy(probe.is_masked).split(30), strict=True):
        expected.append(backbone(torch.tensor([[2, *row.masked_fill(is_masked, 4), 3]])).logits[0, 1:-1][is_masked])
    ours.model.cls.register_forward_hook(lambda module, inputs, logits: seen.append(logits.clone()))
    before = ours.probes["probe"].run(ours.model.eval().requires_grad_(False), 4, as_backbone=True)
    torch.testing.assert_close(torch.cat(seen)[:, : backbone.config.vocab_size], torch.cat(expected))
    assert not before.hits[ours.probes["probe"].bands == "unknown"].any()


def test_the_overall_figure_is_weighted_back_to_the_texts_own_mix(make_structure_trainer):
    corpus = [f"{number}" + "水" * 40 + "猫" * 10 for number in range(400)]
    probe = make_structure_trainer(corpus, probe_fraction=0.5).probes["single_character_probe"]
    is_unknown = probe.bands == "unknown"
    assert is_unknown.mean() > 0.5
    assert np.average(is_unknown, weights=probe.weights) == pytest.approx(0.2, abs=0.02)


def test_one_probe_masks_whole_words_and_the_other_single_characters(make_structure_trainer):
    trainer = make_structure_trainer([f"{number} 苹果，水果" for number in range(600)], probe_fraction=0.5)
    fruit = trainer.processing_class.convert_tokens_to_ids("果")
    for key, is_whole in {"probe": True, "single_character_probe": False}.items():
        probe = trainer.probes[key]
        ends = np.flatnonzero(probe.ids == fruit)
        assert probe.is_masked[ends].any()
        assert np.array_equal(probe.is_masked[ends], probe.is_masked[ends - 1]) == is_whole


def test_unk_is_never_the_answer_and_the_band_narrows_the_choice(make_structure_trainer):
    trainer = make_structure_trainer([f"{number}" + "水" * 50 for number in range(100)], probe_fraction=0.5)
    bias, ids = trainer.model.cls.predictions.bias.data, trainer.processing_class.convert_tokens_to_ids
    bias[ids(["[UNK]", "水"])] = torch.tensor([90.0, 50.0])
    assert trainer.measure()["probe"].hits.all()
    bias[ids("果")] = 70
    answers = trainer.measure()["probe"]
    assert not answers.hits.any() and answers.hits_in_band.all()


def test_the_baseline_reads_both_neighbours_and_no_masked_one(tmp_path):
    text = pack(["苹果是", "水果的", "水果的", "水平是", "意思"], HoldOut(0, 0, 0), tmp_path)
    tokens = [*"水平是水果的意思"]
    assert guess_from_neighbours(text, tokens, np.isin(range(8), [1, 4, 7])).tolist() == [1, 1, 1]
    assert guess_from_neighbours(text, tokens, np.isin(range(8), [1, 2]))[0] == 0


def test_intervals_cover_the_truth_when_questions_come_in_groups():
    random, groups, covered = np.random.default_rng(0), np.arange(60).repeat(20), 0
    for _ in range(60):
        hits = random.random(len(groups)) < random.uniform(0, 1, 60)[groups]
        low, high = estimate(hits, np.ones(len(hits)), groups)["interval"]
        covered += low < 0.5 < high
        assert high - low < 0.2
    assert covered >= 52
    assert estimate(np.ones(50), np.ones(50), np.zeros(50))["interval"] is None
