from __future__ import annotations

from random import Random

from ..masking import Masking
from ..material import Split
from ..objective import Example
from ..passages import Passage, Passages


class MaskedLanguageModelling(Masking):
    """`-mean log p(token | the rest)`, over masked whole words or tokens. The control for all others.

    It needs nothing: with no corpus it reads each entity's name and description. The probe masks held-out passages.
    """

    name = "mlm"

    def is_looked_up(self, has_held_out: bool) -> bool:
        return has_held_out and not self.material.has_corpus

    def items(self, split: Split) -> Passages:
        return split.passages

    def example(self, item: Passage, random: Random) -> Example:
        return self.masked(item.ids, self.choose(self.units(item.words), random), random)

    def question(self, item: Passage, random: Random) -> Example:
        return self.masked(item.ids, self.choose(self.units(item.words), random))
