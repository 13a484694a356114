"""Fitting the backbone and its tokenizer to a table and a corpus."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any

import torch
from tokenizers import Regex, Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import Sequence, Split

from ...errors import InputError
from ...knowledge.structures import StructureTable
from ...modeling.structure_layers import Composer
from ...tokenization import StructureTokenizer
from ...tokenization.plain_text import plain_copy
from ..backbone import Backbone
from ..vocabulary import add_pieces, as_tokenizer
from .characters import Characters, plan_tables
from .config import StructureConfig
from .part_vectors import fit_part_vectors

# BERT's normalizer predates these extensions, and would take a run of them for one unknown word.
_NEWER_IDEOGRAPHS = r"[\x{2B820}-\x{2B91F}\x{2CEB0}-\x{2EE5F}\x{30000}-\x{3347F}]"


@torch.no_grad()
def prepare(
    backbone: Backbone, table: StructureTable, corpus: Container[str], args: StructureConfig
) -> tuple[StructureTokenizer, Characters]:
    """Changes the model, but not what it makes of any text that the backbone could read."""
    model, backend = backbone.model, _backend_of(backbone)
    continues = isinstance(backbone.tokenizer, StructureTokenizer) and not args.from_scratch
    earlier = backbone.tokenizer.tables if continues else {}
    tables = plan_tables(table, backend, corpus, earlier, args)
    new = [character for character in tables["added"] if backend.token_to_id(character) is None]
    backend, new_rows = add_pieces(model, backend, new)
    characters = Characters.of(tables, backend.get_vocab())
    if len(characters.fitted) < 2:
        raise InputError(
            f"{backbone.name}: its vocabulary has {len(characters.fitted)} of the table's characters, too few to learn "
            "parts from; take a Chinese backbone, or add `babelstone` to --knowledge"
        )
    tokenizer = as_tokenizer(StructureTokenizer, backend, backbone.tokenizer)
    tokenizer.model_max_length = min(tokenizer.model_max_length, model.config.max_position_embeddings)
    tokenizer.tables = tables

    model.config.update(
        {
            "num_parts": len(tables["parts"]),
            "num_code_points": ord(max(tables["structures"])) + 1,
            "structure_length": args.structure_length,
            "unk_token_id": tokenizer.unk_token_id,
            # Not learned: halfway between `[UNK]` and its parts, a character is read worse than as `[UNK]`.
            "composition_gate": float(args.compose_characters),
        }
    )
    embeddings = model.get_input_embeddings()
    embeddings.composer = _composer_for(model, tokenizer, characters, earlier.get("parts"))
    embeddings.weight[new_rows] = embeddings.composer(part_ids_of(new, tokenizer))
    return tokenizer, characters


def part_ids_of(characters: Iterable[str], tokenizer: StructureTokenizer) -> torch.Tensor:
    """`(N, L)`."""
    rows = tokenizer.get_structure_ids(tokenizer.convert_tokens_to_ids(list(characters)))
    return torch.tensor(rows, dtype=torch.long).view(-1, tokenizer.tables["structure_length"])


def _backend_of(backbone: Backbone) -> Tokenizer:
    backend = plain_copy(backbone.tokenizer)
    if not isinstance(backend.model, WordPiece):
        raise InputError(f"{backbone.name}: this method needs BERT's WordPiece tokenizer")
    if not isinstance(backbone.tokenizer, StructureTokenizer):
        backend.pre_tokenizer = Sequence([Split(Regex(_NEWER_IDEOGRAPHS), "isolated"), backend.pre_tokenizer])
    return backend


def _composer_for(
    model: Any, tokenizer: StructureTokenizer, characters: Characters, earlier_parts: list[str] | None
) -> Composer:
    """Parts that an earlier infusion learned keep their vectors."""
    composer, described, parts = Composer(model.config), tokenizer.tables["structures"], tokenizer.part_vocabulary
    composer.part_ids[list(map(ord, described))] = part_ids_of(described, tokenizer).int()
    embeddings = model.get_input_embeddings().weight[list(characters.fitted.values())]
    composer.centre[:] = embeddings.mean(0)
    centred = embeddings - composer.centre
    composer.radius[:] = centred.norm(dim=1).mean()
    rows_of_parts = {parts[each]: row for row, each in enumerate(characters.fitted) if each in parts}
    vectors = fit_part_vectors(centred, part_ids_of(characters.fitted, tokenizer), len(parts), rows_of_parts)
    composer.parts.weight[1:] = vectors[1:]
    if earlier_parts:
        composer.centre[:], composer.radius[:] = model.composer.centre, model.composer.radius
        for part, vector in zip(earlier_parts, model.composer.parts.weight, strict=True):
            if part in parts:
                composer.parts.weight[parts[part]] = vector
    return composer
