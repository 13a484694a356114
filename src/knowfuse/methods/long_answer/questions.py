"""From a record to a prompt with its candidates."""

from __future__ import annotations

from collections.abc import Mapping
from random import Random
from typing import Any

from ...knowledge import Attribute, Sense
from ...knowledge.records import Record
from ...tokenization.long_answer_answers import Candidates
from ...tokenization.long_answer_prompts import Prompt, PromptBuilder

# A word with one sense has nothing to be told apart from, so it borrows other words' senses up to this number.
CANDIDATES_OF_A_SINGLE_SENSE = 8


class Questions:
    """Asks about records, with the candidates in `pool`."""

    def __init__(self, builder: PromptBuilder, pool: Mapping[str, Any]) -> None:
        self.builder, self.pool = builder, pool
        self._all_senses = sorted({sense for senses in pool.get("sense", {}).values() for sense in senses})
        self._shared: dict[str, Candidates] = {}
        self._index: dict[str, dict[str, int]] = {}
        for slot in set(builder.settings.slots) - {"sense"}:
            known = builder.known_candidates(slot)
            position = {name: index for index, name in enumerate(known.names)}
            self._shared[slot] = known.select([position[name] for name in pool[slot]])
            self._index[slot] = {name: index for index, name in enumerate(pool[slot])}

    def ask(self, record: Record, random: Random, part: tuple[int, int] | None = None) -> tuple[Prompt, list[int]]:
        """The prompt, for the whole text or one part of it, and for each slot the index of the right candidate."""
        if isinstance(record, Sense):
            senses = self._senses(record, random)
            return self.builder.build(record._asdict(), {"sense": senses}), [senses.names.index(record.sense)]
        fields = _with_name_hidden(record)
        if part is None:
            prompt = self.builder.build_whole(fields, self._shared)
        else:
            prompt = self.builder.build(fields, self._shared, part)
        return prompt, [self._index[slot][getattr(record, slot)] for slot in self.builder.settings.slots]

    def parts(self, record: Record) -> list[tuple[int, int]]:
        """A long fact takes several prompts. Of a sentence, only what is around the word matters."""
        count = 1 if isinstance(record, Sense) else self.builder.count_parts(_with_name_hidden(record))
        return [(index, count) for index in range(count)]

    def _senses(self, record: Sense, random: Random) -> Candidates:
        own = self.pool["sense"][record.word]
        if len(own) > 1:
            known = self.builder.known_candidates("sense", record.word)
            return known if own == known.names else known.select([known.names.index(sense) for sense in own])
        drawn = random.sample(self._all_senses, min(CANDIDATES_OF_A_SINGLE_SENSE, len(self._all_senses)))
        others = [sense for sense in drawn if sense not in self.builder.known["sense"][record.word]]
        names = sorted([record.sense, *others[: CANDIDATES_OF_A_SINGLE_SENSE - 1]])
        return self.builder.candidates("sense", names, record.word)


def _with_name_hidden(record: Attribute) -> dict[str, str]:
    return {"text": record.text, "hidden": record.entity}
