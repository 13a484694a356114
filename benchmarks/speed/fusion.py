"""Twenty fused adapters that answer PubMedQA's questions, beside the `adapters` library."""

from __future__ import annotations

import json
from functools import partial
from itertools import accumulate
from typing import Any

import adapters
import torch
import transformers

import knowfuse

from .timing import Setup, floor_seconds, seconds

ADAPTERS = [f"group{number}" for number in range(20)]
ANSWERS = ["yes", "no", "maybe"]


def run(setup: Setup) -> None:
    ours, peer = _models(setup)
    backbone, batches = transformers.AutoModel.from_pretrained(setup.english), _batches(setup, ours.config)

    def infer(model: Any, number: int) -> float:
        with torch.no_grad(), setup.autocast():
            return seconds(lambda: model.eval()(**batches[number]))

    def backward(model: Any, number: int) -> None:
        with setup.autocast():
            loss = model.train()(**batches[number]).loss
        (loss + (model.base_model.get_fusion_regularization_loss() if model is peer else 0)).backward()

    def step(model: Any, optimizer: Any, number: int) -> float:
        return seconds(lambda: (backward(model, number), optimizer.step(), optimizer.zero_grad()))

    def floor(trains: bool, number: int) -> float:
        mask = batches[number]["attention_mask"]
        return floor_seconds(setup, backbone, int(mask.sum()), len(mask), len(mask), trains)

    def peak_megabytes(model: Any, number: int) -> float:
        """The most that the two passes hold at once, gradients included, beyond weights and optimizer."""
        with torch.profiler.profile(profile_memory=True) as profile:
            backward(model, number)
            model.zero_grad()
        events = sorted(profile.profiler.kineto_results.events(), key=lambda event: event.start_ns())
        own = (each for each in events if each.name() == "[memory]" and each.device_type().name.lower() == setup.device)
        return max(accumulate(each.nbytes() for each in own)) / 1e6

    masks = [batch["attention_mask"] for batch in batches]
    print(f"fusion: {1 - sum(each.sum() for each in masks) / sum(each.numel() for each in masks):.0%} is padding")
    setup.compare("fusion inference", partial(infer, ours), partial(infer, peer), partial(floor, False))
    steps = [partial(step, each, torch.optim.AdamW(each.parameters(), 1e-5, fused=True)) for each in (ours, peer)]
    setup.compare("fusion training step", *steps, partial(floor, True))
    setup.compare("fusion step memory", partial(peak_megabytes, ours), partial(peak_megabytes, peer), unit="MB")


def _models(setup: Setup) -> tuple[Any, Any]:
    """All parameters train, as in the paper."""
    knowfuse.join_adapters(setup.english, [], setup.scratch / "fusion")
    ours = transformers.AutoModelForSequenceClassification.from_pretrained(setup.scratch / "fusion", num_labels=3)
    peer = transformers.BertForSequenceClassification.from_pretrained(setup.english, num_labels=3)
    adapters.init(peer)
    for name in ADAPTERS:
        ours.bert.add_group(name, ours.config.hidden_size // 8)
        peer.add_adapter(name, adapters.SeqBnConfig(reduction_factor=8))
    peer.add_adapter_fusion(adapters.composition.Fuse(*ADAPTERS), set_active=True)
    assert ours.num_parameters() == peer.num_parameters()
    return ours.to(setup.device), peer.to(setup.device)


def _batches(setup: Setup, config: Any) -> list[Any]:
    """In the file's order, each padded to its longest row."""
    tokenizer, size = transformers.AutoTokenizer.from_pretrained(setup.english), setup.count(4)
    rows = list(json.loads((setup.data / "pubmedqa" / "ori_pqal.json").read_bytes()).values())
    batches = []
    for chosen in (rows[number * size : (number + 1) * size] for number in range(setup.rounds)):
        texts = [row["QUESTION"] for row in chosen], [" ".join(row["CONTEXTS"]) for row in chosen]
        batch = tokenizer(
            *texts, padding=True, truncation=True, max_length=config.max_position_embeddings, return_tensors="pt"
        )
        batches.append({**batch, "labels": torch.tensor([ANSWERS.index(row["final_decision"]) for row in chosen])})
    return list(map(setup.on_device, batches))
