"""Loading any encoder with a task's head, and loading it again once it is fine-tuned."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig

from ..errors import InputError
from ..modeling import AdapterFusionQAConfig
from ..tokenization import LongAnswerTokenizer
from ..training.checkpoints import load_whole
from ..training.loading import load_tokenizer, loading, read_config, without_checkpoint_keys
from .kinds import TASKS
from .task import Task

UNTRAINED_REDUCTION = 16


def load_for_task(name: str, task: Task, untrained_adapter: bool) -> tuple[Any, Any]:
    stored = read_config(name)
    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if untrained_adapter:
        if config.model_type != "bert":
            raise InputError(f"--untrained_adapter needs a stock BERT, and {name} is a {config.model_type!r} model")
        config = AdapterFusionQAConfig(**without_checkpoint_keys(stored))
    config.update(task.head_settings)
    with loading(name):
        model, info = task.auto_class.from_pretrained(
            name, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True
        )
    # transformers 4 lists a mismatch by its name, and 5 with its shapes.
    new = [*info["missing_keys"], *(key if isinstance(key, str) else key[0] for key in info["mismatched_keys"])]
    if lacking := sorted(key for key in new if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key):
        raise InputError(f"{name}: not a whole encoder: {len(lacking)} weights are missing, such as {lacking[0]}")
    if untrained_adapter:
        model.bert.add_group("untrained", config.hidden_size // UNTRAINED_REDUCTION)
    tokenizer = load_tokenizer(name)
    if isinstance(tokenizer, LongAnswerTokenizer):
        # The candidates are the user's text, and a model with a task head no longer ranks them.
        tokenizer.tables = {}
    if tokenizer.pad_token is None:
        raise InputError(f"{name}: expected an encoder, and its tokenizer has no padding token")
    return model, tokenizer


def load_tuned(name_or_path: str | Path) -> tuple[Any, Any]:
    name = str(name_or_path)
    if not (tuned_for := read_config(name).get("knowfuse_task")):
        raise InputError(f"{name}: not fine-tuned, so it answers no questions; run `knowfuse finetune` on it")
    return load_whole(TASKS[tuned_for["kind"]].auto_class, name)
