from __future__ import annotations

from random import Random

from ..masking import Masking
from ..material import Split
from ..objective import Example
from ..passages import Passage, Passages


class EntityMask(Masking):
    """MLM on whole mentions (Baidu's ERNIE): `-mean log p(token | the text around the mention)`.

    It needs a corpus. Mentions are masked up to `--mlm_probability` of a passage, and always one. The probe masks one
    mention of a held-out passage.
    """

    name = "entity_mask"
    needs = ("corpus",)

    def items(self, split: Split) -> Passages:
        return split.passages.where(lambda passage: passage.mentions)

    def example(self, item: Passage, random: Random) -> Example:
        spans = [mention.span for mention in item.mentions]
        return self.masked(item.ids, self.choose(spans, random, among=len(item.ids) - 2), random)

    def question(self, item: Passage, random: Random) -> Example:
        return self.masked(item.ids, [random.choice(item.mentions).span])
