"""All that objectives make their examples from, split into what is trained on and what is held out."""

from __future__ import annotations

import copy
import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm.auto import tqdm

from ...errors import InputError
from ...knowledge.corpora import Corpus
from ...knowledge.entities import Facts, KnowledgeBase, Linker, Mention, Negatives
from ...knowledge.entities.mentions import fold
from ...knowledge.entities.pairs import NamePairs
from ...knowledge.graphs.graph import HEAD, TAIL
from ...knowledge.grouping.holdout import hold_out
from .passages import Passages, passages_in
from .spelling import Speller

if TYPE_CHECKING:
    from .config import ObjectivesConfig

# Some objectives can use only a part of the passages.
PASSAGES_PER_QUESTION = 4


@dataclass
class Split:
    """`triples` is `(n, 3)`, and `aliases` are rows of the knowledge's table of them."""

    triples: np.ndarray
    aliases: np.ndarray
    passages: Passages


class Material:
    """No triple or alias in `trained` links the two names of a held-out, dev or test triple, in any direction.

    Passages and descriptions are trained on as they are, also where they state such a triple.

    Attributes:
        learned_last: What is trained on after the probe: all that `trained` lacks, unless it links the two names of a
            dev or test triple. It has nothing of a kind that is only sampled.
        spell: Turns text into tokens and rows.
        facts: The triples that are trained on, for looking up.
        negatives: Draws wrong triples and entities.
        probe_negatives: The same, by how often the held-out passages mention an entity.
        mention_counts: How often the training passages mention each entity.
        width: The encoder's hidden size.
        longest_row: The most tokens that the encoder takes.
    """

    def __init__(
        self,
        knowledge: KnowledgeBase,
        texts: Corpus | Iterable[str],
        finds_mentions: bool,
        spell: Speller,
        backbone: Any,
        args: ObjectivesConfig,
    ) -> None:
        self.knowledge, self.args, self.spell = knowledge, args, spell
        # RoBERTa's positions start at 2.
        self.width, self.longest_row = backbone.hidden_size, getattr(backbone, "max_position_embeddings", 514) - 2
        self.require_room(args.max_seq_length, "max_seq_length")
        self.require_room(3 * args.max_entity_length + 4, "max_entity_length")
        self.matches: dict[str, Any] | None = None
        triples, aliases = self._split_knowledge()
        passages = self._split_passages(self._read(texts, finds_mentions))
        self.has_corpus = isinstance(texts, Corpus)
        self.trained, self.held_out, self.learned_last = map(Split, triples, aliases, passages)

        self.facts = Facts(self.trained.triples, len(knowledge.entities))
        self.mention_counts = self._counts_in(self.trained.passages)
        self.negatives = Negatives(knowledge, self.facts, self.mention_counts)
        self.probe_negatives = self.negatives.by_counts(self._counts_in(self.held_out.passages))

    def __deepcopy__(self, memo: Any) -> Material:
        """FSDP trains a copy of the model, and with it of the objectives."""
        return self

    def after_probe(self) -> Material:
        """The same, with `learned_last` among its facts and counts."""
        whole = copy.copy(self)
        whole.facts = Facts(
            np.concatenate([self.trained.triples, self.learned_last.triples]), len(self.knowledge.entities)
        )
        whole.mention_counts = self.mention_counts + self._counts_in(self.learned_last.passages)
        whole.negatives = self.negatives.by_counts(whole.mention_counts)
        whole.negatives.trained = whole.facts
        return whole

    def require_room(self, tokens: int, setting: str) -> None:
        if tokens > self.longest_row:
            raise InputError(
                f"--{setting}: a row could have {tokens} tokens, and the backbone takes {self.longest_row}"
            )

    def summary(self) -> dict[str, Any]:
        """The `split` object of a report."""
        sizes = {
            kind: {side: len(getattr(getattr(self, side), kind)) for side in ("trained", "held_out", "learned_last")}
            for kind in ("triples", "aliases", "passages")
        }
        sizes["triples"]["same_names_as_held_out"] = self._num_withheld
        return sizes

    def _split_knowledge(self) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
        knowledge, args, triples = self.knowledge, self.args, self.knowledge.triples
        is_held_out = hold_out(knowledge, triples, self._to_hold_out(len(triples), args.max_probe_samples), args.seed)
        secret = NamePairs(knowledge, np.concatenate([triples[is_held_out], *knowledge.set_aside.values()]))
        is_secret = secret.links(triples[:, HEAD], triples[:, TAIL])
        self._num_withheld = int((is_secret & ~is_held_out).sum())

        forbidden = NamePairs(knowledge, np.concatenate([triples[:0], *knowledge.set_aside.values()]))
        is_allowed = ~forbidden.links(triples[:, HEAD], triples[:, TAIL])
        learned_last = triples[is_secret & is_allowed & args.takes_all(int(is_allowed.sum()))]
        open_triples = triples[~is_secret]
        sides = open_triples[self._sample(len(open_triples))], triples[is_held_out], learned_last
        return sides, self._split_aliases(secret, forbidden)

    def _split_aliases(self, secret: NamePairs, forbidden: NamePairs) -> tuple[np.ndarray, ...]:
        """By entity, since one alias tells much about the next. Namesakes may have a held-out pair again."""
        owners, aliases = self.knowledge.aliases["entity"].to_numpy(), self.knowledge.aliases["alias"].to_pylist()
        rows = np.flatnonzero(~secret.links_to_names(owners, aliases))
        draws = np.random.default_rng(self.args.seed).random(len(self.knowledge.entities))[owners[rows]]
        held_out = rows[_lowest(draws, self._to_hold_out(len(rows), self.args.max_probe_samples))]
        names = self.knowledge.names(owners)

        def pair(row: int) -> frozenset[str]:
            return frozenset([fold(names[row]), fold(aliases[row])])

        held_pairs = set(map(pair, held_out))
        trained = rows[[pair(row) not in held_pairs for row in rows.tolist()]] if len(held_out) else rows
        allowed = np.flatnonzero(~forbidden.links_to_names(owners, aliases))
        learned_last = np.setdiff1d(allowed, trained) if self.args.takes_all(len(allowed)) else allowed[:0]
        return trained[self._sample(len(trained))], held_out, learned_last

    def _read(self, texts: Corpus | Iterable[str], finds_mentions: bool) -> Passages:
        args, linker = self.args, Linker(self.knowledge)
        is_quiet = args.disable_tqdm or args.process_index > 0
        shown = tqdm(texts, "Reading the text", unit=" documents", delay=2, disable=is_quiet)
        linked = linker.link(shown) if finds_mentions else ((text, list[Mention]()) for text in shown)
        cut = (
            each for text, mentions in linked for each in passages_in(text, mentions, self.spell, args.max_seq_length)
        )
        passages = Passages.stored(cut, args.output_dir)
        if isinstance(texts, Corpus):
            texts.require_text()
            if finds_mentions:
                linker.require_matches(texts.name, args.min_match_rate)
                self.matches = linker.summary()
        return passages

    def _split_passages(self, passages: Passages) -> tuple[Passages, ...]:
        """A passage's tokens decide its side, so that no copy of a held-out one is trained on."""
        sums = np.fromiter((zlib.crc32(repr(each.ids).encode()) for each in passages), np.uint32, len(passages))
        draws = sums * np.uint32(np.random.default_rng(self.args.seed).integers(2**31) * 2 + 1)
        most = PASSAGES_PER_QUESTION * self.args.max_probe_samples
        is_held_out = _lowest(draws, self._to_hold_out(len(passages), most))
        trained = passages.take(~is_held_out)
        learned_last = passages.take(is_held_out & self.args.takes_all(len(passages)))
        return trained.take(self._sample(len(trained))), passages.take(is_held_out), learned_last

    def _counts_in(self, passages: Passages) -> np.ndarray:
        counts = np.zeros(len(self.knowledge.entities))
        for mention in (each for passage in passages for each in passage.mentions):
            for entity in mention.entities:
                counts[entity] += 1 / len(mention.entities)
        return counts

    def _to_hold_out(self, size: int, most: int) -> int:
        return max(0, min(round(self.args.probe_fraction * size), most, size - 1))

    def _sample(self, size: int) -> np.ndarray:
        count = min(math.ceil(self.args.train_fraction * size), self.args.max_train_samples or size)
        return np.sort(np.random.default_rng(self.args.seed).permutation(size)[:count])


def _lowest(draws: np.ndarray, count: int) -> np.ndarray:
    """A mask of at most `count`. Equal draws stay together."""
    return draws < np.partition(draws, count)[count] if count else np.zeros(len(draws), bool)
