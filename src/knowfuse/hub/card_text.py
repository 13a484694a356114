"""A card that a user may have added to: its header, and the parts between our marks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import ModelCard
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ..errors import InputError
from ..markdown import escaped

RESOURCES = files("knowfuse.model_cards")


def rendered(template: str, **values: Any) -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, finalize=_as_text)
    text = templates.from_string(RESOURCES.joinpath(template).read_text(encoding="utf-8")).render(**values)
    return re.sub(r"\n{3,}", "\n\n", text)


def read_card(file: Path) -> tuple[str, dict[str, Any]]:
    try:
        card = ModelCard(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{file}: not a model card in UTF-8 with valid metadata: {error}") from error
    return card.text, card.data.to_dict()


def renewed(text: str, fresh: str, parts: Iterable[str]) -> str:
    """With these marked parts as the fresh text has them."""
    for name in parts:
        marked = re.compile(f"<!-- knowfuse:{name}.*?<!-- /knowfuse:{name} -->", re.DOTALL)
        if part := marked.search(fresh):
            found = marked.search(text)
            start, end = found.span() if found else (len(text), len(text))
            text = text[:start] + "\n" * (not found) + part[0] + "\n" * (not found) + text[end:]
    return text


def with_header(text: str, metadata: Mapping[str, Any]) -> str:
    header = yaml.safe_dump({key: each for key, each in metadata.items() if each}, allow_unicode=True, sort_keys=False)
    return f"---\n{header}---\n{text}"


def _as_text(value: Any) -> str:
    return value if isinstance(value, Markup) else escaped(str(value))
