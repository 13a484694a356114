"""The lines on a card that load its model."""

from __future__ import annotations

from typing import NamedTuple

from .saved import Saved


class Address(NamedTuple):
    name: str
    revision: str | None


HERE = Address(".", None)


def snippet_for(saved: Saved, address: Address, example: str) -> str:
    auto_class = "AutoModel" if saved.auto_class.endswith("MaskedLM") else saved.auto_class
    trust = ", trust_remote_code=True" * bool(saved.config.get("auto_map"))
    if address.revision:
        where = f'name, revision = "{address.name}", "{address.revision}"'
    else:
        where = 'name, revision = ".", None  # this folder; `knowfuse publish` puts a repository and its tag here'
    pair = ', "A second text, or the context."' * ("pair" in saved.task.get("columns", ()))
    inputs = f'tokenizer("{example}"{pair}, return_tensors="pt")'
    if auto_class.endswith("MultipleChoice"):
        pairs = f'tokenizer(["{example}"] * 2, ["yes", "no"], padding=True, return_tensors="pt")'
        inputs = f"{{key: each[None] for key, each in {pairs}.items()}}"
    output = {"AutoModel": "last_hidden_state", "AutoModelForQuestionAnswering": "start_logits"}.get(
        auto_class, "logits"
    )
    return "\n".join(
        [
            f"from transformers import {auto_class}, AutoTokenizer\n",
            where,
            f"tokenizer = AutoTokenizer.from_pretrained(name, revision=revision{trust})",
            f"model = {auto_class}.from_pretrained(name, revision=revision{trust})",
            f"inputs = {inputs}",
            f"outputs = model(**inputs).{output}",
        ]
    )
