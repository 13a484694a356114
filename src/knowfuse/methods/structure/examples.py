"""The training examples and their collator. With the model, they also train under the stock `Trainer`."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch.utils.data import Sampler, SequentialSampler

from ...modeling.configuration_structure import FIRST_COMPOSED_ID
from ...tokenization import StructureTokenizer
from ...tokenization.padding import PADDING, pad_rows
from ...training.examples import Examples, even_stride
from .bands import frequency_bands
from .characters import Characters
from .config import StructureConfig
from .packing import PackedText
from .passages import Passage, PassageEncoder
from .preparation import part_ids_of
from .similar_words import find_similar_words
from .word_tasks import Correcting, Masking, WordTask, choose_words, shuffling

# How often a visible character that is not common goes in as its parts, so that the encoder learns to read those.
COMPOSED_SHARE = 0.02


@dataclass
class Example:
    input_ids: list[int]
    labels: list[int]
    position_targets: list[int] | None
    sampled_ids: list[int]


class StructureExamples(Examples):
    """Full passages of the packed text, whose words are chosen and hidden anew in each epoch."""

    def __init__(
        self, text: PackedText, tokenizer: StructureTokenizer, characters: Characters, args: StructureConfig
    ) -> None:
        self.text, self.encode = text, PassageEncoder(tokenizer)
        self.length, self.share = args.max_seq_length, args.mlm_probability
        self.hide = _word_task(args.word_task, text, self.encode)
        self.character_ids = list(characters.trained.values())
        self.num_sampled = args.sampled_characters if args.structure_loss else 0
        bands = frequency_bands(text.counts)
        self.composed_ids = {
            at: FIRST_COMPOSED_ID + ord(character)
            for character, at in characters.trained.items()
            if args.compose_characters and bands.get(character) != "common"
        }
        self.num_passages = count_passages(text, self.length)
        size = min(math.ceil(args.train_fraction * self.num_passages), args.max_train_samples or self.num_passages)
        super().__init__(size, args.seed if args.data_seed is None else args.data_seed)
        self._stride = even_stride(self.num_passages)

    def of_held_out(self, characters: Characters) -> StructureExamples | None:
        """The held-out documents, with the held-out characters as the sampled ones.

        Those are the same share of all as the documents are, and so come as often as the others did.
        """
        examples = copy.copy(self)
        examples.character_ids = list(characters.held_out.values()) or self.character_ids
        if self.text.held_out:
            examples.text = self.text.of_held_out()
            examples.size = examples.num_passages = count_passages(examples.text, self.length)
            examples._stride = even_stride(examples.num_passages)
        else:
            examples.size = math.ceil(self.size * len(characters.held_out) / len(characters.trained))
        return examples if examples.size else None

    def sampler(self, examples_per_step: int) -> Sampler[int]:
        """A shuffled list of indices would grow with the corpus, so `passage` does the mixing."""
        return SequentialSampler(self)

    def passage(self, index: int) -> Passage:
        """Neighbouring indices are far apart in the corpus. Each epoch has the same passages, from another start."""
        turn, offset = (Random(f"{self.seed} {key}").getrandbits(63) for key in (self.epoch, "passages"))
        number = ((index + turn) % self.size * self._stride + offset) % self.num_passages
        # A token may cover several characters, so more are read than a passage's own, and it overlaps the next.
        return self.encode(self.text.read(number * (self.length - 2), 2 * self.length), self.length)

    def build(self, index: int, random: Random) -> Example:
        passage = self.passage(index)
        return self.hiding(passage.ids, choose_words(passage, self.share, random), random)

    def hiding(self, ids: list[int], chosen: list[range], random: Random) -> Example:
        hidden, places = self.hide(ids, chosen, random), {at for word in chosen for at in word}
        inputs = [
            self.composed_ids.get(each, each) if at not in places and random.random() < COMPOSED_SHARE else each
            for at, each in enumerate(hidden.ids)
        ]
        labels = [each if at in places else PADDING for at, each in enumerate(ids)]
        positions = None if hidden.moved_to is None else [hidden.moved_to.get(at, PADDING) for at in range(len(ids))]
        return Example(inputs, labels, positions, random.choices(self.character_ids, k=self.num_sampled))


def count_passages(text: PackedText, length: int) -> int:
    return math.ceil(len(text) / (length - 2))


def _word_task(name: str, text: PackedText, encode: PassageEncoder) -> WordTask:
    if name == "mac":
        return Correcting(encode.tokenizer, find_similar_words(text, encode))
    return shuffling if name == "plm" else Masking(encode.tokenizer)


class StructureCollator:
    def __init__(self, tokenizer: StructureTokenizer, characters: Characters) -> None:
        trained = characters.trained
        self.pad_id = tokenizer.pad_token_id
        # A row for each id up to the last with a structure to learn, and one of zeros for all others.
        parts = part_ids_of(trained, tokenizer)
        self.part_ids = parts.new_zeros(max(trained.values(), default=0) + 2, parts.shape[1])
        self.part_ids[list(trained.values())] = parts

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        labels = [example.labels for example in examples]
        batch = {
            "input_ids": pad_rows([example.input_ids for example in examples], self.pad_id),
            "attention_mask": pad_rows([[1] * len(row) for row in labels], 0),
            "labels": pad_rows(labels),
        }
        if positions := [example.position_targets for example in examples if example.position_targets]:
            batch["position_targets"] = pad_rows(positions)
        if sampled := [example.sampled_ids for example in examples if example.sampled_ids]:
            batch["structure_targets"] = self._structures(batch["labels"])
            batch["sampled_ids"] = pad_rows(sampled)
            batch["sampled_structures"] = self._structures(batch["sampled_ids"])
        return batch

    def _structures(self, ids: torch.Tensor) -> torch.Tensor:
        # By numpy, since torch would wake its threads for so little.
        return torch.from_numpy(self.part_ids.numpy()[ids.numpy().clip(-1, len(self.part_ids) - 1)])
