"""Loading any encoder with a task's head, and loading it again once it is fine-tuned."""

from __future__ import annotations

import logging
from typing import Any

import torch
import transformers

from ..errors import InputError
from ..modeling import AdapterFusionQAConfig
from ..tokenization import LongAnswerTokenizer
from ..training.checkpoints import load_whole
from ..training.loading import load_model, load_tokenizer, loading, model_folder, read_config, without_checkpoint_keys
from .config import FinetuneConfig
from .inputs import Encoder
from .kinds import stored_task
from .task import Task

logger = logging.getLogger(__name__)

UNTRAINED_REDUCTION = 16


def load_for_task(name: str, task: Task, args: FinetuneConfig) -> tuple[Any, Encoder]:
    """The encoder's weights are the checkpoint's, and the head is always new."""
    config = _config_for(name, task, args.untrained_adapter)
    model_class = getattr(transformers, task.auto_class)
    model, _ = load_model(model_class, name, config=config, dtype=torch.float32, ignore_mismatched_sizes=True)
    _start_head(model, task, args.seed)
    if args.untrained_adapter:
        model.bert.add_group("untrained", config.hidden_size // UNTRAINED_REDUCTION)

    tokenizer = _tokenizer_for(name)
    longest = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512))
    args.require((args.max_length or 0) <= longest, "max_length", f"at most {longest} for this model")
    encoder = Encoder(tokenizer, args.max_length or longest, args.doc_stride)
    model.config.knowfuse_task = {**task.stored(), "max_length": encoder.max_length, "doc_stride": encoder.doc_stride}
    return model, encoder


def load_tuned(name: str) -> tuple[Any, Task, Encoder]:
    if not (stored := read_config(name).get("knowfuse_task")):
        raise InputError(f"{name}: not fine-tuned, so it labels nothing; run `knowfuse finetune` on it")
    task = stored_task(stored)
    model, tokenizer = load_whole(getattr(transformers, task.auto_class), name)
    return model, task, Encoder(tokenizer, stored["max_length"], stored["doc_stride"])


def _config_for(name: str, task: Task, untrained_adapter: bool) -> Any:
    stored = read_config(name)
    if "knowfuse_task" in stored:
        logger.info(f"{name} is already fine-tuned. Its encoder is kept, and its head starts anew.")
    folder = model_folder(name)
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(str(folder), trust_remote_code=False)
    if untrained_adapter:
        if config.model_type != "bert":
            raise InputError(f"--untrained_adapter needs a stock BERT, and {name} is a {config.model_type!r} model")
        config = AdapterFusionQAConfig(**without_checkpoint_keys(stored))
    names = task.logit_names or ["LABEL_0", "LABEL_1"]
    label2id = {label: at for at, label in enumerate(names)}
    config.update({"id2label": dict(enumerate(names)), "label2id": label2id, "problem_type": None})
    return config


@torch.no_grad()
def _start_head(model: Any, task: Task, seed: int) -> None:
    """The same for every model of one width, so that runs with one seed are a pair, and never another task's."""
    layers = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
    own = set(model.base_model.modules())
    last = next(layer for layer in reversed(layers) if layer not in own)
    last.weight.normal_(0, 0.02, generator=torch.Generator().manual_seed(seed))
    last.bias.zero_()
    task.start_head(last)


def _tokenizer_for(name: str) -> Any:
    tokenizer = load_tokenizer(name)
    if isinstance(tokenizer, LongAnswerTokenizer):
        # The candidates are the user's text, and a model with a task head no longer ranks them.
        tokenizer.tables = {}
    if tokenizer.pad_token is None or tokenizer.padding_side != "right" or not tokenizer.is_fast:
        raise InputError(f"{name}: expected an encoder whose tokenizer is a fast one, and pads on the right")
    return tokenizer
