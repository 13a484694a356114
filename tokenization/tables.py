"""A fast tokenizer that carries a method's tables with it."""

from __future__ import annotations

import json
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
