"""A fast tokenizer that carries a method's tables with it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from transformers import PreTrainedTokenizerFast

TABLES_FILE = "knowledge.json"


class TokenizerWithTables(PreTrainedTokenizerFast):
    """Tokenizes exactly as the backbone's tokenizer does, and saves `tables` as JSON beside it.

    Subclasses must not define `__init__`: transformers 5 would rebuild them as BPE and ignore `tokenizer.json`.
    """

    _auto_class = "AutoTokenizer"
    vocab_files_names: ClassVar[dict[str, str]] = {"tokenizer_file": "tokenizer.json", "tables_file": TABLES_FILE}
    model_input_names: ClassVar[list[str]] = ["input_ids", "token_type_ids", "attention_mask"]

    def __init__(self, *args: Any, tables_file: str | None = None, **kwargs: Any) -> None:
        if kwargs.get("name_or_path") and not tables_file:
            raise ValueError(f"the checkpoint is incomplete: it lacks {TABLES_FILE}")
        super().__init__(*args, **kwargs)
        self.tables: dict[str, Any] = json.loads(Path(tables_file).read_bytes()) if tables_file else {}

    def _save_pretrained(
        self, save_directory: Any, file_names: Any, legacy_format: Any = None, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        path = Path(save_directory, f"{filename_prefix}-{TABLES_FILE}" if filename_prefix else TABLES_FILE)
        path.write_text(json.dumps(self.tables, ensure_ascii=False), encoding="utf-8")
        return super()._save_pretrained(save_directory, (*file_names, str(path)), legacy_format, filename_prefix)


class TokenizerThatAmends(TokenizerWithTables):
    """For a subclass that changes what the backbone's tokenizer gives, by the text."""

    def amended(self, encode: Callable[[], Any], samples: Sequence[Sequence[Any]]) -> Any:
        """`encode` runs the backbone's tokenizer. A sample has one text or two, and a text may be a list of words."""
        raise NotImplementedError

    @staticmethod
    def rows_of(encoded: Any, field: str, samples: Sequence[Any]) -> Iterable[tuple[Any, Any, Any]]:
        """Each row of a field, for changing in place, with its `Encoding` and its sample."""
        rows = encoded[field]
        rows = [rows] if isinstance(rows, list) and not (rows and isinstance(rows[0], list)) else rows
        of_rows = map(samples.__getitem__, encoded.get("overflow_to_sample_mapping", range(len(samples))))
        return zip(rows, encoded.encodings, of_rows, strict=True)

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> Any:
        encode = partial(super()._encode_plus, text, text_pair, **kwargs)
        if hasattr(super(), "_batch_encode_plus") or not isinstance(text, str | list | tuple):
            return encode()
        if _is_one_text(text, kwargs):
            return self.amended(encode, [(text, text_pair) if text_pair else (text,)])
        return self.amended(encode, _samples(text if text_pair is None else zip(text, text_pair, strict=False), kwargs))

    def _batch_encode_plus(self, batch_text_or_text_pairs: Any, **kwargs: Any) -> Any:
        """Only transformers 4 has this, and every text passes through it."""
        encode = partial(super()._batch_encode_plus, batch_text_or_text_pairs, **kwargs)
        return self.amended(encode, _samples(batch_text_or_text_pairs, kwargs))


def _samples(batch: Iterable[Any], settings: dict[str, Any]) -> list[Sequence[Any]]:
    return [each if isinstance(each, list | tuple) and not _is_one_text(each, settings) else (each,) for each in batch]


def _is_one_text(given: Any, settings: dict[str, Any]) -> bool:
    is_split = bool(settings.get("is_split_into_words"))
    return isinstance(given, str) or (is_split and (not given or isinstance(given[0], str)))
