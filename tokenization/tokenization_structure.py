from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from .tables import TokenizerThatAmends

# As in `configuration_structure.py`, which a tokenizer's code cannot import.
FIRST_COMPOSED_ID = 1_000_000
# Kangxi radicals and compatibility ideographs, which text from PDFs has in place of ordinary characters.
_LOOK_ALIKE = re.compile("[\u2f00-\u2fd5\uf900-\ufaff\U0002f800-\U0002fa1f]")


class StructureTokenizer(TokenizerThatAmends):
    """The backbone's tokenizer, with the characters that an infusion added and every character's parts.

    Where the vocabulary has only `[UNK]` for a character of the table, its id is `FIRST_COMPOSED_ID` plus its code
    point. So structure follows from `input_ids` alone: any collator or pipeline carries it, and a mask hides it.

    Example:
        >>> tokenizer.decompose("穗")
        ['⿰', '禾', '惠']
    """

    def decompose(self, character: str) -> list[str]:
        """The operators and components that the model has for a character. Empty for any other token."""
        return self.tables["structures"].get(character, "").split()

    @cached_property
    def part_vocabulary(self) -> dict[str, int]:
        """Operators and components have ids and embeddings of their own: the component 禾 is not the character 禾."""
        return {part: number for number, part in enumerate(self.tables["parts"])}

    def get_structure_ids(self, input_ids: Any) -> list[Any]:
        """Each token's ids in `part_vocabulary`, padded with 0, for one id or for lists or tensors of any shape."""
        input_ids = input_ids.tolist() if hasattr(input_ids, "tolist") else input_ids
        if not isinstance(input_ids, int):
            return [self.get_structure_ids(each) for each in input_ids]
        parts = self.decompose(self.convert_ids_to_tokens(input_ids)) if input_ids >= 0 else []
        ids = [self.part_vocabulary[part] for part in parts]
        return ids + [0] * (self.tables["structure_length"] - len(ids))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids, int):
            return chr(ids - FIRST_COMPOSED_ID) if ids >= FIRST_COMPOSED_ID else super().convert_ids_to_tokens(ids)
        skipped = set(self.all_special_ids if skip_special_tokens else ())
        return [self.convert_ids_to_tokens(each) for each in map(int, ids) if each not in skipped]

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any) -> Any:
        return self.convert_ids_to_tokens(self.encode(text, pair, add_special_tokens=add_special_tokens, **kwargs))

    def _convert_token_to_id_with_added_voc(self, token: str) -> int:
        if (known := self.backend_tokenizer.token_to_id(token)) is not None:
            return known
        return FIRST_COMPOSED_ID + ord(token) if token in self.tables.get("structures", ()) else self.unk_token_id

    def _decode(
        self, token_ids: Any, skip_special_tokens: bool = False, clean_up_tokenization_spaces: Any = None, **kwargs: Any
    ) -> str:
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        ids = [ids] if isinstance(ids, int) else ids
        if max(ids, default=0) < FIRST_COMPOSED_ID:
            return super()._decode(ids, skip_special_tokens, clean_up_tokenization_spaces, **kwargs)
        return self.convert_tokens_to_string(self.convert_ids_to_tokens(ids, skip_special_tokens))

    def amended(self, encode: Callable[[], Any], samples: Sequence[Sequence[Any]]) -> Any:
        """Give each `[UNK]` that stands for one character of the table that character's id."""
        unknown, encoded = self.unk_token_id, encode()
        for row, encoding, texts in self.rows_of(encoded, "input_ids", samples):
            ids, at = encoding.ids, -1
            for _ in range(ids.count(unknown)):
                at = ids.index(unknown, at + 1)
                text, (start, end) = texts[encoding.token_to_sequence(at)], encoding.token_to_chars(at)
                token = (text if isinstance(text, str) else text[encoding.token_to_word(at)])[start:end]
                token = unicodedata.normalize("NFKC", token) if _LOOK_ALIKE.fullmatch(token) else token
                if token in self.tables.get("structures", ()):
                    row[at] = self._convert_token_to_id_with_added_voc(token)
        return encoded
