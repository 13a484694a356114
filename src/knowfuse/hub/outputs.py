"""A checkpoint's outputs on fixed texts. It imports nothing of ours, so that it also runs where knowfuse is absent."""

from __future__ import annotations

import sys
from typing import Any

import torch
import transformers
from safetensors.torch import save_file

# Two lengths, for padding; and characters that a vocabulary may have, have been given, or compose.
TEXTS = ["A pause in breathing, often in sleep.", "广州简称穗，鲼是鱼。龘靐 CT"]
STATIC = "SentenceTransformer"


@torch.no_grad()
def outputs_of(model: Any, tokenizer: Any) -> dict[str, torch.Tensor]:
    # A model that looks entities up must also find one.
    names = getattr(tokenizer, "tables", {}).get("finder", {}).get("names", [])
    inputs = tokenizer([*TEXTS, *(name[:100] for name in names[-1:])], padding=True, return_tensors="pt")
    is_choice = type(model).__name__.endswith("ForMultipleChoice")
    given = {name: each[None] if is_choice else each for name, each in inputs.items()}
    return {"tokens": inputs["input_ids"], "outputs": model.eval()(**given)[0].float().contiguous()}


def save_outputs(folder: str, auto_class: str, file: str, *more_texts: str) -> None:
    if auto_class == STATIC:
        from sentence_transformers import SentenceTransformer

        model: Any = SentenceTransformer(folder, device="cpu")
        return save_file({"outputs": model.encode([*TEXTS, *more_texts], convert_to_tensor=True)}, file)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    loader = getattr(transformers, auto_class)
    model, info = loader.from_pretrained(folder, trust_remote_code=True, output_loading_info=True)
    if info["missing_keys"]:
        sys.exit(f"it lacks the weight {min(info['missing_keys'])}")
    return save_file(outputs_of(model, tokenizer), file)


if __name__ == "__main__":
    save_outputs(*sys.argv[1:])
