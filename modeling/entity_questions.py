"""Which facts a question asks for, read literally.

A fact memory gives its weight to the nearest of the relations that it knows, also where the text denies that relation,
turns it round or means another. So an answer needs a clause that is a head, a known wording and the mask, and no more.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

# In a wording, as in `--templates`.
HEAD_SLOT = "{head}"
TAIL_SLOT = "{tail}"
# What stands for those while texts are compared.
_HEAD = "\0"
_TAIL = "\1"
_SENTENCE_ENDS = ".!?;。؟؛।"
# A comma may come before the clause. After it, or with a colon, the rest may deny it: "Myth: ...", "..., never."
_CLAUSE_ENDS = _SENTENCE_ENDS + ",،"
QUESTION_MARKS = ("?", "？", "؟")
_IGNORED = re.compile(r"""[\s"'“”‘’„«»「」]""")


def is_asked(before: str, after: str, mask: str, wordings: Iterable[str]) -> bool:
    """Whether the mask's whole clause is one of these, with the name between `before` and `after` as its head."""
    text = _HEAD.join(_comparable(part.replace(mask, _TAIL)) for part in (before, after))
    for wording in wordings:
        clause = _comparable(wording.replace(HEAD_SLOT, _HEAD).replace(TAIL_SLOT, _TAIL)).strip(_CLAUSE_ENDS)
        earlier, found, later = text.partition(clause)
        # At either end of the text these are empty, and so in any string.
        if found and earlier[-1:] in _CLAUSE_ENDS and later[:1] in _SENTENCE_ENDS:
            return True
    return False


def wordings_of(relation: str, types: Iterable[str], templates: Mapping[str, str]) -> list[str]:
    """Those that a fact memory is trained on: the user's, the relation without its types, and the graph's own."""
    ends = set(types)
    words = relation.split(" ")
    # Hetionet's "Compound treats Disease" says "treats".
    short = [
        " ".join(words[start:end])
        for start in range(1, len(words))
        for end in range(start + 1, len(words))
        if {" ".join(words[:start]), " ".join(words[end:])} <= ends
    ]
    given = [templates[relation]] if relation in templates else []
    return [*given, *(f"{HEAD_SLOT} {each} {TAIL_SLOT}." for each in (*short, relation))]


def _comparable(text: str) -> str:
    """Without what does not change a question: case, width, spaces and quotes."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text).casefold())
