"""Prompts as token ids. Training, the probe and the pipeline all build them here, so they cannot drift apart."""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice
from string import Formatter
from typing import Any

import torch

from .long_answer_answers import (
    FIRST_PROMPT,
    Candidates,
    continuous_answers,
    discrete_answers,
    embedding_answers,
    similarity_answers,
    without_headword,
)
from .padding import PADDING, pad_rows
from .plain_text import PlainTextEncoder, find_word, split_at_name

CANDIDATE_KEYS = {"sense": "senses", "entity": "entities", "category": "categories"}
MAX_WORD_LENGTH = 32


@dataclass(frozen=True)
class PromptSettings:
    """
    Args:
        template: Text with `{word} {sense} {sentence}` or `{entity} {category} {text}`. Each `{prompt}` stands for
            `prompt_length` learned tokens.
        slots: The fields that the model fills in.
        text_prefix, name_prefix: For `embedding`, the prompts that the backbone wants before a query and a document.
    """

    template: str
    slots: Sequence[str]
    answer: str
    prompt_length: int
    max_answer_length: int
    max_context_length: int
    text_prefix: str = ""
    name_prefix: str = ""


@dataclass
class Prompt:
    """A question about a long text has the first part of it, and `further_parts` the rest."""

    input_ids: list[int]
    candidates: Mapping[str, Candidates] = field(default_factory=dict)
    slot_positions: Mapping[str, range] = field(default_factory=dict)
    focus: range = range(0)
    further_parts: Sequence[Prompt] = ()


class PromptBuilder:
    """
    Args:
        known: The infused candidates: `{"sense": {word: senses}}`, or `{"entity": ..., "category": ...}`.
        entity_ids: The id of each known entity that has one.
        homonyms: The name of each known entity that is written with a gloss, since others share that name.
    """

    def __init__(
        self,
        tokenizer: Any,
        settings: PromptSettings,
        known: Mapping[str, Any],
        entity_ids: Mapping[str, str],
        homonyms: Mapping[str, str],
    ) -> None:
        self.settings, self.known = settings, known
        self.entity_ids = entity_ids
        self.homonyms = homonyms
        self._glossed: dict[str, list[str]] = defaultdict(list)
        for wording, name in homonyms.items():
            self._glossed[name].append(wording)
        self.needs = ("word", "sentence") if "sense" in known else ("text",)
        self.encode = PlainTextEncoder(tokenizer)
        self.start_id, self.end_id = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.mask_id, self.pad_id, self.unknown_id = (
            tokenizer.mask_token_id,
            tokenizer.pad_token_id,
            tokenizer.unk_token_id,
        )
        self._template = [(self.encode(text), name or "") for text, name, _, _ in Formatter().parse(settings.template)]
        self._known_candidates: dict[tuple[str, str], Candidates] = {}
        self._latest: dict[str, tuple[object, Candidates]] = {}

    def ask(self, query: Mapping[str, Any]) -> Prompt:
        """The prompt for a user's query, with the query's own candidates or else the infused ones."""
        if not all(isinstance(query.get(name), str) and query[name].strip() for name in self.needs):
            raise ValueError(f"this model needs a {' and a '.join(self.needs)}")
        for slot, key in CANDIDATE_KEYS.items():
            if query.get(key) is not None and slot not in self.settings.slots:
                raise ValueError(f"this model does not rank {key}")
        fields = {
            name: " ".join(unicodedata.normalize("NFC", query.get(name) or "").split())
            for name in (*self.needs, "phrase")
        }
        candidates = {}
        for slot in self.settings.slots:
            names = query.get(CANDIDATE_KEYS[slot])
            if names is None:
                candidates[slot] = self.known_candidates(
                    slot, self._headword(fields["word"]) if slot == "sense" else ""
                )
            elif isinstance(names, str) or not len(names) or not all(isinstance(name, str) for name in names):
                raise ValueError(f"{CANDIDATE_KEYS[slot]} must be a list of one or more texts")
            else:
                glossed = self._glossed if slot == "entity" else {}
                wordings = {wording for name in names for wording in glossed.get(name, [name])}
                candidates[slot] = self.candidates(slot, sorted(wordings), fields.get("word", ""))
        return self.build_whole(fields, candidates)

    def describe(self, slot: str, candidate: str) -> dict[str, str]:
        """Its `label`, and its `id` if it has one."""
        if slot != "entity":
            return {"label": candidate}
        with_id = {"id": self.entity_ids[candidate]} if candidate in self.entity_ids else {}
        return {"label": self.homonyms.get(candidate, candidate), **with_id}

    def _headword(self, word: str) -> str:
        for spelling in (word, word.lower(), word.capitalize()):
            if spelling in self.known["sense"]:
                return spelling
        raise ValueError(f"{word!r} is not in the infused dictionary; pass the senses to choose from")

    def known_candidates(self, slot: str, word: str = "") -> Candidates:
        if (slot, word) not in self._known_candidates:
            names = self.known[slot][word] if slot == "sense" else self.known[slot]
            self._known_candidates[slot, word] = self._as_candidates(slot, names, word)
        return self._known_candidates[slot, word]

    def candidates(self, slot: str, names: Sequence[str], word: str = "") -> Candidates:
        # Entities and categories were trained in a slot of one length, so a few short ones must not shrink it.
        min_length = 1 if slot == "sense" else self.known_candidates(slot).slot_length
        # Many queries usually bring the same list.
        if self._latest.get(slot, (None,))[0] != (key := (tuple(names), word)):
            self._latest[slot] = (key, self._as_candidates(slot, names, word, min_length))
        return self._latest[slot][1]

    def _as_candidates(self, slot: str, names: Sequence[str], word: str, min_length: int = 1) -> Candidates:
        if self.settings.answer == "continuous":
            numbers, total = self._numbers[slot]
            if unseen := [name for name in names if name not in numbers]:
                raise ValueError(
                    f"a model with continuous answers ranks only what it was infused with, not {unseen[0]!r}"
                )
            return continuous_answers(
                names, [numbers[name].get(word, min(numbers[name].values())) for name in names], total
            )
        headword = self.encode(word)
        tokens = [without_headword(self.encode(name), headword) or [self.unknown_id] for name in names]
        if self.settings.answer == "discrete":
            return discrete_answers(names, tokens, self.settings.max_answer_length, min_length)
        if self.settings.answer == "embedding" and slot == "entity":
            start = [self.start_id, *self.encode(self.settings.name_prefix)]
            rows = [self._index_rows.get(name, -1) for name in names]
            return embedding_answers(names, tokens, start, self.end_id, rows)
        return similarity_answers(names, tokens)

    @cached_property
    def _index_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.known["entity"])}

    @cached_property
    def _numbers(self) -> dict[str, tuple[dict[str, dict[str, int]], int]]:
        """For each slot: answer -> word -> its number, and how many there are. A word's senses count up in a row."""
        by_slot = {}
        for slot, known in self.known.items():
            pairs = [
                (word, name) for word, names in (known if slot == "sense" else {"": known}).items() for name in names
            ]
            numbers: dict[str, dict[str, int]] = {}
            for number, (word, name) in enumerate(pairs):
                numbers.setdefault(name, {})[word] = number
            by_slot[slot] = (numbers, len(pairs))
        return by_slot

    def build_whole(self, fields: Mapping[str, str], candidates: Mapping[str, Candidates]) -> Prompt:
        """A question that reads all of its text."""
        if "text" not in fields:
            return self.build(fields, candidates)
        text = self._without_name(fields)
        parts = self._count_parts(text)
        first, *further = (self._fill(fields, candidates, self._part_of(text, at, parts)) for at in range(parts))
        first.further_parts = further
        return first

    def build(
        self,
        fields: Mapping[str, str],
        candidates: Mapping[str, Candidates],
        part: tuple[int, int] = (0, 1),
        bare: bool = False,
    ) -> Prompt:
        """Fill the template. A field with candidates becomes a slot; one with neither these nor a value is left out.

        Args:
            fields: The values, and as `hidden` a name to mask in the text.
            part: Which of how many equal parts of the text to take.
            bare: Leave out the template's own words and learned tokens.
        """
        text = self._part_of(self._without_name(fields), *part) if "text" in fields else []
        return self._fill(fields, candidates, text, bare)

    def _fill(
        self, fields: Mapping[str, str], candidates: Mapping[str, Candidates], text: list[int], bare: bool = False
    ) -> Prompt:
        if self.settings.answer == "embedding" and candidates:
            # The text alone, as the backbone knows it. Its first token stands for the slots.
            ids = [self.start_id, *self.encode(self.settings.text_prefix), *text, self.end_id]
            return Prompt(ids, candidates, dict.fromkeys(candidates, range(1)), range(len(ids)))
        ids, slot_positions, focus = [self.start_id], {}, range(0)
        learned = count(FIRST_PROMPT, -1)
        for literal, name in [([], name) for _, name in self._template if name != "prompt"] if bare else self._template:
            ids += literal
            if name in candidates:
                slot_positions[name] = range(len(ids), len(ids) + candidates[name].slot_length)
                ids += [self.mask_id] * candidates[name].slot_length
            elif name == "prompt":
                ids += islice(learned, self.settings.prompt_length)
            elif name == "sentence":
                before, word, after = self._around_word(fields)
                # The word's neighbours tell more about its sense than the word itself does.
                start, end = len(ids) + len(before), len(ids) + len(before) + len(word)
                focus = range(start - bool(before), end + bool(after)) if word else range(start, end + len(after))
                ids += before + word + after
            elif name == "text":
                focus = range(len(ids), len(ids) + len(text))
                ids += text
            elif name in fields:
                ids += self.encode(fields[name])[:MAX_WORD_LENGTH]
            elif name == "category" and len(self.known[name]) == 1:
                ids += self.encode(self.known[name][0])[:MAX_WORD_LENGTH]
        return Prompt([*ids, self.end_id], candidates, slot_positions, focus)

    def count_parts(self, fields: Mapping[str, str]) -> int:
        """How many prompts it takes to hold the whole text."""
        return self._count_parts(self._without_name(fields))

    def _count_parts(self, text: list[int]) -> int:
        return max(1, math.ceil(len(text) / self.settings.max_context_length))

    def _part_of(self, text: list[int], index: int, parts: int) -> list[int]:
        return text[len(text) * index // parts : len(text) * (index + 1) // parts][: self.settings.max_context_length]

    def plain(self, text: str, max_length: int | None = None) -> list[int]:
        """A text with no prompt around it, cut to `max_length` or else to the length of a context."""
        return [self.start_id, *self.encode(text)[: max_length or self.settings.max_context_length], self.end_id]

    def _around_word(self, fields: Mapping[str, str]) -> tuple[list[int], list[int], list[int]]:
        """The sentence before, at and after the word, cropped around it."""
        sentence, room = fields["sentence"], self.settings.max_context_length
        start, end = find_word(sentence, fields["word"], fields.get("phrase", ""))
        before, word, after = map(self.encode, (sentence[:start], sentence[start:end], sentence[end:]))
        word = word[:room]
        room -= len(word)
        kept_before = min(len(before), max(room // 2, room - len(after)))
        return before[len(before) - kept_before :], word, after[: room - kept_before]

    def _without_name(self, fields: Mapping[str, str]) -> list[int]:
        """One mask per mention, however long the name is."""
        pieces = split_at_name(fields["text"], fields["hidden"]) if "hidden" in fields else [fields["text"]]
        return [token for piece in pieces for token in (self.mask_id, *self.encode(piece))][1:]

    def pad(self, prompts: Sequence[Prompt]) -> dict[str, Any]:
        """The model's inputs, but for the labels."""
        input_ids = pad_rows([prompt.input_ids for prompt in prompts], self.pad_id)
        starts, ends = torch.tensor([(prompt.focus.start, prompt.focus.stop) for prompt in prompts]).T[..., None]
        places = torch.arange(input_ids.shape[1])
        positions = [prompt.slot_positions.get(slot, [PADDING]) for prompt in prompts for slot in self.settings.slots]
        candidates = {slot: [prompt.candidates.get(slot) for prompt in prompts] for slot in self.settings.slots}
        for_index = {}
        if self.settings.answer == "embedding":
            (entities,) = set(filter(None, candidates["entity"])) or {self.known_candidates("entity")}
            assert entities.index_rows is not None
            candidates["entity"] = [entities]
            for_index = {"index_rows": entities.index_rows.numpy()}
        return {
            "input_ids": input_ids,
            "attention_mask": pad_rows([[1] * len(prompt.input_ids) for prompt in prompts], 0),
            "focus_mask": ((starts <= places) & (places < ends)).long(),
            "slot_positions": pad_rows(positions).unflatten(0, (len(prompts), -1)),
            "candidate_ids": [self._pad_candidates(each) for each in candidates.values()],
            **for_index,
        }

    def _pad_candidates(self, candidates: Sequence[Candidates | None]) -> Any:
        """Rows of plain text have `None`."""
        distinct = {each for each in candidates if each is not None}
        if len(distinct) <= 1:
            ids = distinct.pop().ids if distinct else torch.tensor([[self.end_id]])
            # One table for all rows. As an array, since `DataParallel` would split a tensor as if it had rows.
            return ids[None].numpy()
        shape = map(max, zip(*(each.ids.shape for each in distinct), strict=True))
        padded = torch.full((len(candidates), *shape), PADDING)
        for row, each in zip(padded.numpy(), candidates, strict=True):
            if each is not None:
                row[: each.ids.shape[0], : each.ids.shape[1]] = each.ids.numpy()
        return padded
