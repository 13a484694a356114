"""Fitting the backbone, its tokenizer and the prompts to a lexicon."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import torch

from ...errors import InputError
from ...knowledge import Lexicon
from ...tokenization import LongAnswerTokenizer
from ...tokenization.long_answer_answers import FIRST_PROMPT
from ...tokenization.long_answer_prompts import PromptSettings
from ..backbone import Backbone
from ..embedder import MEAN_POOLING
from ..vocabulary import as_tokenizer, extend_vocabulary
from .config import LongAnswerConfig
from .homonyms import Wordings
from .split import candidates_of
from .templates import choose_template, count_learned_runs

TEMPERATURES = {"embedding": 0.04, "similarity": 0.05}


def prepare(
    backbone: Backbone, wordings: Wordings, args: LongAnswerConfig
) -> tuple[LongAnswerTokenizer, dict[str, Any]]:
    """Changes the model, and settles `args`. Returns the tokenizer, and the report's figures on unknown tokens."""
    lexicon = wordings.lexicon
    config = backbone.model.config
    candidates = candidates_of(lexicon.records)
    slots = _slots(candidates, args)
    declared = backbone.sentence_modules.embedding()
    args.fit_method_defaults(lexicon.shape, slots, config.pretrained_mlm_head, is_embedder=declared is not None)
    template = choose_template(args.prompt or "learned", lexicon)
    prompt_length = args.prompt_length or 0
    if count_learned_runs(template) * prompt_length > (room := config.num_virtual_tokens + FIRST_PROMPT + 1):
        raise InputError(f"--prompt_length: a template has room for {room} learned tokens in all")
    assert args.answer and args.max_context_length, "they are settled"
    declared = declared or MEAN_POOLING
    settings = PromptSettings(
        template,
        slots,
        args.answer,
        prompt_length,
        args.max_answer_length,
        args.max_context_length,
        declared.query_prompt,
        declared.document_prompt,
    )
    backend, figures = extend_vocabulary(backbone, set(_names(lexicon)))
    tokenizer = as_tokenizer(LongAnswerTokenizer, backend, backbone.tokenizer)
    tokenizer.model_max_length = min(tokenizer.model_max_length, config.max_position_embeddings)
    tokenizer.tables = {
        "prompts": asdict(settings),
        "candidates": candidates,
        "entity_ids": wordings.ids,
        "homonyms": wordings.names,
    }
    config.answer = args.answer
    config.calibration = 1.0
    config.pooling = "cls" if declared.pooling == ("cls",) else "mean"
    config.similarity_temperature = TEMPERATURES.get(args.answer, config.similarity_temperature)
    backbone.model.start_index(len(candidates["entity"]) if args.answer == "embedding" else 0)
    answers = sorted({getattr(record, settings.slots[0]) for record in lexicon.records})
    backbone.model.start_virtual_tokens(
        torch.tensor([token for each in backend.encode_batch(answers, add_special_tokens=False) for token in each.ids])
    )
    return tokenizer, figures


def _names(lexicon: Lexicon) -> Iterator[str]:
    """Words and senses, or entities and categories."""
    for record in lexicon.records:
        yield from record[:2]


def _slots(candidates: dict[str, Any], args: LongAnswerConfig) -> list[str]:
    if "sense" in candidates:
        if not (args.entity_slot and args.category_slot):
            raise InputError("--no_entity_slot and --no_category_slot are for attributes, and the knowledge has senses")
        if len({sense for senses in candidates["sense"].values() for sense in senses}) < 2:
            raise InputError("there is nothing to learn: the knowledge needs at least two senses")
        return ["sense"]
    wanted = {"entity": args.entity_slot, "category": args.category_slot}
    if not (slots := [slot for slot, is_wanted in wanted.items() if is_wanted and len(candidates[slot]) > 1]):
        raise InputError("there is nothing to learn: it takes a slot with at least two entities or categories")
    return slots
