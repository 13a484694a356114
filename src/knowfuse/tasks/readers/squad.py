"""SQuAD's layout, which CMRC 2018 and DRCD share: articles hold paragraphs, which hold questions."""

from __future__ import annotations

from typing import Any

from ...errors import InputError
from ...knowledge.readers.json_records import JsonValues
from ..records import Records


def is_squad(values: JsonValues) -> bool:
    return any(isinstance(article, dict) and "paragraphs" in article for article in _articles(values))


def read_squad(name: str, values: JsonValues) -> Records:
    records = Records(name)
    for number, article in enumerate(_articles(values), 1):
        for paragraph in _objects(article, "paragraphs", f"{name}, article {number}"):
            for question in _objects(paragraph, "qas", f"{name}, article {number}"):
                row = {key: question.get(key) for key in ("id", "question", "answers")}
                if question.get("is_impossible") is True:
                    row["answers"] = []
                elif not row["answers"]:
                    row["answers"] = None
                place = f"question {row['id'] or len(records.rows) + 1}"
                records.rows.append((place, {**row, "context": paragraph.get("context")}))
    return records


def _articles(values: JsonValues) -> list[Any]:
    if len(values) > 1:
        return [value for _, value in values]
    document = values[0][1]
    articles = document.get("data") if isinstance(document, dict) else document
    return articles if isinstance(articles, list) else []


def _objects(parent: Any, key: str, place: str) -> list[dict[str, Any]]:
    children = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(children, list) or not all(isinstance(child, dict) for child in children):
        raise InputError(f"{place}: expected a list of objects under {key!r}")
    return children
