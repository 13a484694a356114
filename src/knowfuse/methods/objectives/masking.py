"""What the objectives that predict masked tokens share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from statistics import fmean

import torch
from torch.nn import functional

from ..untouched import EMBEDDER, MASK_FILLER, Untouched
from .encoder import Encoder, means_of
from .nearest import best_of, token_hits
from .objective import Example, Hits, Objective, rows_of
from .spelling import Row


class Masking(Objective):
    """An example is one row, and its loss the mean of `-log p(token)` over that row's masked tokens.

    The probe is the share of those that are predicted, beside that of the most common token in such a place.
    """

    metric = "masked_token_accuracy"

    def choose(self, units: Sequence[range], random: Random, among: int | None = None) -> list[range]:
        """Whole units, and at least one, up to `--mlm_probability` of their tokens or of `among`."""
        room, chosen = round(self.material.args.mlm_probability * (among or sum(map(len, units)))), list[range]()
        for unit in random.sample(units, len(units)):
            if len(unit) <= room or not chosen:
                chosen.append(unit)
                room -= len(unit)
        return chosen

    def units(self, words: Sequence[range]) -> Sequence[range]:
        """The words, or each of their tokens."""
        return words if self.material.args.whole_words else [range(at, at + 1) for word in words for at in word]

    def masked(self, ids: Sequence[int], units: Iterable[range], random: Random | None = None) -> Example:
        """With `random`, a tenth of the units get random tokens and a tenth stay, as in BERT. Else all are masked."""
        spell, inputs, targets = self.material.spell, list(ids), {}
        for unit in units:
            draw = random.random() if random else 0.0
            for at in unit:
                targets[at] = ids[at]
                if draw < 0.9:
                    inputs[at] = random.randrange(spell.size) if random and draw >= 0.8 else spell.mask
        return Example([Row(inputs, targets=targets)])

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        logits, targets, counts = _predicted(encoder, examples)
        return means_of(functional.cross_entropy(logits, targets, reduction="none"), counts)

    def hits(self, encoder: Encoder, questions: Sequence[Example]) -> torch.Tensor:
        logits, targets, counts = _predicted(encoder, questions)
        return means_of(logits.argmax(-1) == targets, counts)

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> Hits:
        tokens: dict[Hashable, Counter[int]] = defaultdict(Counter)
        for row in rows_of(trained):
            for at, token in row.targets.items():
                for context in _contexts(row, at):
                    tokens[context][token] += 1
        common = {context: counts.most_common(1)[0][0] for context, counts in tokens.items()}

        def is_guessed(row: Row, at: int, skipped: int) -> bool:
            return row.targets[at] == next(common[each] for each in _contexts(row, at)[skipped:] if each in common)

        rows = rows_of(questions)
        ways = ([fmean(is_guessed(row, at, skipped) for at in row.targets) for row in rows] for skipped in range(3))
        return {"most_common_token": best_of(ways)}

    def backbone_hits(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Hits:
        """As an embedder, it takes the tokens that the most similar trained row hides."""
        sides = rows_of(questions), rows_of(trained)
        asked, solved = (backbone.embed_tokens([row.ids for row in rows]) for rows in sides)
        hidden = ([list(row.targets.values()) for row in rows] for rows in sides)
        return {EMBEDDER: token_hits(asked @ solved.T, *hidden)}

    def own_use(self, backbone: Untouched) -> str | None:
        return MASK_FILLER if backbone.has_mlm_head else None


def _contexts(row: Row, at: int) -> list[Hashable]:
    """A masked token's place in its gap, with the two tokens before the gap; the same with one; and nothing."""
    gap = next(before + 1 for before in range(at, -1, -1) if before not in row.targets)
    return [(at - gap, *row.ids[max(0, gap - 2) : gap]), (at - gap, row.ids[gap - 1]), ()]


def _predicted(encoder: Encoder, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor, list[int]]:
    logits = encoder.fill(rows := rows_of(examples))
    targets = torch.tensor([token for row in rows for token in row.targets.values()], device=logits.device)
    return logits, targets, [len(row.targets) for row in rows]
