"""Finding names in text as knowfuse's `MentionFinder` does, with nothing but dicts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, count

# A text's code has these two bits, and above them its number as a name, plus one.
_GOES_ON, _IS_ACRONYM, _FLAGS = 1, 2, 2


def piece_pattern(word_characters: str) -> re.Pattern[str]:
    """A piece is a word or any other character, with the space before it. A name is a run of whole pieces."""
    # The first branch is only a short cut.
    return re.compile(rf"[^\s{word_characters}]|\s*(?:[{word_characters}]+|\S)")


class NameFinder:
    """The leftmost and then longest names.

    Args:
        names: Folded. A name's number is its place here, and one that an edit took away is empty.
        acronyms: The numbers of those that are found only in capitals.
        stems: The beginnings of longer names, in whole pieces.
        folds: Some characters, and then what each of them is read as.
        word_characters: Those of scripts that have spaces, as in a regular expression's class.
    """

    def __init__(
        self, names: list[str], acronyms: list[int], stems: list[str], folds: list[str], word_characters: str
    ) -> None:
        self._pieces, self._word = piece_pattern(word_characters), re.compile(f"[{word_characters}]")
        folded = dict(zip(*folds, strict=True))
        # `str.translate` is quickest with a string that has a place for every character.
        self._folds = "".join(folded.get(each, each) for each in map(chr, range(ord(max(folded)) + 1)))
        self._acronyms, words = {names[at]: at for at in acronyms}, list(names)
        for at in acronyms:
            words[at] = ""
        self._codes = codes = dict(zip(words, count(1 << _FLAGS, 1 << _FLAGS)))
        for flag, texts in ((_GOES_ON, stems), (_IS_ACRONYM, self._acronyms)):
            for text in texts:
                codes[text] = codes.get(text, 0) | flag

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """Each mention's first character, the one after its last, and its name's number."""
        pieces, code_of = self._pieces.findall(text.translate(self._folds).rstrip()), self._codes.get
        ends, found, first, stop = list(accumulate(map(len, pieces))), [], 0, len(pieces)
        # No name goes on with this.
        pieces.append(" ")
        while first < stop:
            key, name = pieces[first].lstrip(), 0
            first = after = first + 1
            code = code_of(key)
            while code:
                if code & _IS_ACRONYM and text[ends[after - 1] - len(key) : ends[after - 1]].isupper():
                    name, first, longest = self._acronyms[key] + 1, after, key
                elif code >> _FLAGS:
                    name, first, longest = code >> _FLAGS, after, key
                if not code & _GOES_ON:
                    break
                key += pieces[after]
                code = code_of(key)
                after += 1
            if name:
                found.append((ends[first - 1] - len(longest), ends[first - 1], name - 1))
        return found

    def joined(self, words: Sequence[str]) -> tuple[str, list[int]]:
        """The text that was probably split into these words, and where each of them starts in it."""
        text, starts = "", []
        for word in words:
            if (self._word.match(text[-1:]) or text[-1:] in {*",;:)"}) and (self._word.match(word) or word[:1] == "("):
                text += " "
            starts.append(len(text))
            text += word
        return text, starts
