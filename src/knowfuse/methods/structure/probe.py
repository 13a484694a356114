"""Masked characters in held-out text. The masks follow from the text and the backbone alone, so runs compare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from ...intervals import estimate
from ...knowledge.records import is_chinese
from ...tokenization.padding import pad_rows
from ..gains import probe_result
from ..untouched import MASK_FILLER
from .bands import BAND_ENDS, frequency_bands
from .neighbours import guess_from_neighbours
from .packing import PackedText
from .passages import PassageEncoder

# Rare characters are masked more often, or too few would be asked. The overall figure is weighted back.
MASKED_SHARES = {"common": 0.06, "middle": 0.2, "rare": 0.5, "unknown": 0.5}


@dataclass
class Answers:
    """One value per question. `hits_in_band` are the hits when only characters of the right band may be answered."""

    hits: np.ndarray
    hits_in_band: np.ndarray


class CharacterProbe:
    """`unknown` characters are those that the backbone's vocabulary lacks. They are in no other figure.

    With `whole_words`, a character is masked together with its word, as in training. Without, it is masked alone, as
    in BERT's own pretraining. Each way favours the model that trained on it.
    """

    def __init__(
        self, text: PackedText, encode: PassageEncoder, backbone_tokenizer: Any, length: int, whole_words: bool
    ) -> None:
        known = backbone_tokenizer.get_vocab()
        self.tokenizer, self.row_length, self.backbone_size = encode.tokenizer, length - 2, max(known.values()) + 1
        bands_by_count = frequency_bands(text.counts)
        self.band_of = {each: bands_by_count.get(each, "rare") for each in known if is_chinese(each)}
        self.band_by_id = np.array(
            list(map(self._band, self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))))
        )

        # Added for the sake of the held-out text alone. As answers, they would tell the probe what it holds.
        added = self.tokenizer.tables["added"]
        self.withheld_ids = self.tokenizer.convert_tokens_to_ids(
            [each for each in added if each not in text.counts and each not in known]
        )

        ids, tokens, documents, word_starts = _in_one_row(text.held_out, encode)
        bands = np.array([self._band(token) for token in tokens], dtype=str)
        is_unknown = bands == "unknown"
        is_beside = (np.roll(is_unknown, 1) | np.roll(is_unknown, -1)) & ~is_unknown & (bands != "")
        shares = np.where(is_beside, MASKED_SHARES["unknown"], [MASKED_SHARES.get(band, 0.0) for band in bands])
        draws = np.random.default_rng(0).random(len(ids))
        if whole_words:
            highest = np.zeros(len(ids))
            np.maximum.at(highest, word_starts, shares)
            shares, draws = highest[word_starts] * (bands != ""), draws[word_starts]
        self.ids, self.is_masked = ids, draws < shares
        self.backbone_ids = self.ids.copy()
        for at in np.flatnonzero(self.ids >= self.backbone_size).tolist():
            self.backbone_ids[at] = backbone_tokenizer.convert_tokens_to_ids(tokens[at])

        asked = self.is_masked
        self.bands, self.weights, self.documents = bands[asked], 1 / shares[asked], documents[asked]
        # Only a character that can be seen is of use to its neighbour.
        is_seen = is_unknown & ~asked
        self.selections = {
            "overall": self.bands != "unknown",
            **{band: self.bands == band for band in BAND_ENDS},
            "beside_unknown": (is_beside & (np.roll(is_seen, 1) | np.roll(is_seen, -1)))[asked],
            "unknown": self.bands == "unknown",
        }
        self.baseline_hits = guess_from_neighbours(text, tokens, asked)

    def _band(self, token: str | None) -> str:
        return self.band_of.get(token, "unknown") if token and is_chinese(token) else ""

    def run(self, model: Any, batch_size: int, label: str | None = None, as_backbone: bool = False) -> Answers:
        """`as_backbone` keeps to the backbone's ids. A model that has not yet trained is then its backbone."""
        known = self.backbone_size if as_backbone else len(self.tokenizer)
        inputs = np.where(self.is_masked, self.tokenizer.mask_token_id, self.backbone_ids if as_backbone else self.ids)
        results, span, done = [np.zeros((2, 0))], batch_size * self.row_length, 0
        for start in tqdm(range(0, len(inputs), span), desc=label, disable=label is None):
            here = slice(start, start + span)
            logits = self._logits(model, inputs[here], self.is_masked[here])[:, :known].float().cpu()
            right = torch.from_numpy(self.ids[here][self.is_masked[here]])
            results.append(self._score(logits, right, self.bands[done : (done := done + len(right))]))
        return Answers(*np.concatenate(results, axis=1))

    def _logits(self, model: Any, inputs: np.ndarray, is_masked: np.ndarray) -> torch.Tensor:
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        cuts = range(self.row_length, len(inputs), self.row_length)
        rows = [[first, *row.tolist(), last] for row in np.split(inputs, cuts)]
        asked = pad_rows([[0, *map(int, row), 0] for row in np.split(is_masked, cuts)], 0).bool()
        states = model(
            input_ids=pad_rows(rows, self.tokenizer.pad_token_id).to(model.device),
            attention_mask=pad_rows([[1] * len(row) for row in rows], 0).to(model.device),
        ).last_hidden_state
        return model.cls(states[asked.to(model.device)])

    def _score(self, logits: torch.Tensor, right: torch.Tensor, bands: np.ndarray) -> np.ndarray:
        # It is never right, and a model without added characters has learned to say it for the rarest.
        logits[:, self.tokenizer.unk_token_id] = -torch.inf
        logits[:, [at for at in self.withheld_ids if at < logits.shape[1]]] = -torch.inf
        in_band = logits.masked_fill(torch.from_numpy(bands[:, None] != self.band_by_id[: logits.shape[1]]), -torch.inf)
        return np.stack([scores.argmax(1) == right for scores in (logits, in_band)])

    def estimates(self, values: np.ndarray) -> dict[str, dict[str, Any]]:
        """Overall and for each band that has questions."""
        return {
            name: estimate(values[chosen], self.weights[chosen], self.documents[chosen])
            for name, chosen in self.selections.items()
            if chosen.any()
        }

    def report(self, before: Answers | None, after: Answers, model: str) -> dict[str, Any]:
        """`before` are the backbone's answers, if it has a head to give any. Each band has its own figure to beat."""
        bands = {
            name: self._band_report(chosen, before, after, model)
            for name, chosen in self.selections.items()
            if chosen.any()
        }
        return {**self._result(self.selections["overall"], before, after, model), "bands": bands}

    def _result(self, chosen: np.ndarray, before: Answers | None, after: Answers, model: str) -> dict[str, Any]:
        return probe_result(
            "masked_character_accuracy",
            after.hits[chosen],
            no_model={"counts_of_neighbours": self.baseline_hits[chosen]},
            backbone={MASK_FILLER: before.hits[chosen]} if before else {},
            groups=self.documents[chosen],
            model=model,
            weights=self.weights[chosen],
        )

    def _band_report(self, chosen: np.ndarray, before: Answers | None, after: Answers, model: str) -> dict[str, Any]:
        def with_interval(values: np.ndarray) -> dict[str, Any]:
            return estimate(values[chosen], self.weights[chosen], self.documents[chosen])

        result = self._result(chosen, before, after, model)
        return {
            "n": result["n"],
            "baseline": with_interval(self.baseline_hits),
            "before": with_interval(before.hits) if before else None,
            "after": with_interval(after.hits),
            "to_beat": result["to_beat"],
            "gain": result["gain"],
            "gain_within_band": with_interval(after.hits_in_band - before.hits_in_band) if before else None,
        }


def _in_one_row(texts: list[str], encode: PassageEncoder) -> tuple[np.ndarray, list[str], np.ndarray, np.ndarray]:
    """For each token: its id, its text, its document's number, and where its word starts."""
    ids, tokens, documents, word_starts = list[int](), list[str](), list[int](), list[int]()
    for number, text in enumerate(texts):
        own_ids, offsets, word_lengths = encode.split(text)
        ids += [*own_ids, encode.separator]
        for length in (*word_lengths, 1):
            word_starts += [len(word_starts)] * length
        tokens += [*(text[start:end] for start, end in offsets), "\n"]
        documents += [number] * (len(offsets) + 1)
    return np.array(ids, dtype=np.int64), tokens, np.array(documents), np.array(word_starts, dtype=np.int64)
