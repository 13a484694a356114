"""Fitting the backbone and its tokenizer to a table and a corpus."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Regex, Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import Sequence, Split

from ...errors import InputError
from ...knowledge.structures import StructureTable
from ...knowledge.structures.sequences import Parts
from ...modeling.structure_layers import StructureEmbeddings
from ...tokenization import StructureTokenizer
from ...tokenization.plain_text import plain_copy
from ..backbone import Backbone
from ..vocabulary import add_pieces, as_tokenizer
from .config import StructureConfig
from .packing import draw_for
from .part_vectors import fit_part_vectors

MOST_CHARACTERS_HELD_OUT = 0.05
# BERT's normalizer predates these extensions, and would take a run of them for one unknown word.
_NEWER_IDEOGRAPHS = r"[\x{2B820}-\x{2B91F}\x{2CEB0}-\x{2EE5F}\x{30000}-\x{3347F}]"


@dataclass
class Characters:
    """The table's characters that have an embedding, with their ids.

    Those `held_out` train neither the parts nor the structure loss. Those `added` were unknown to the backbone.
    """

    fitted: dict[str, int]
    held_out: dict[str, int]
    added: dict[str, int]


@torch.no_grad()
def prepare(
    backbone: Backbone, table: StructureTable, counts: dict[str, int], args: StructureConfig
) -> tuple[StructureTokenizer, Characters]:
    """Changes the model, but not what it makes of any text that the backbone could read."""
    model, backend = backbone.model, _backend_of(backbone)
    vocabulary = backend.get_vocab()
    known = {character: vocabulary[character] for character in sorted(vocabulary) if character in table}
    share = min(args.probe_fraction, MOST_CHARACTERS_HELD_OUT)
    held_out = {character: at for character, at in known.items() if draw_for(character, args.seed) < share}
    fitted = {character: at for character, at in known.items() if character not in held_out}
    if len(fitted) < 2:
        raise InputError(
            f"{backbone.name}: its vocabulary has {len(known)} of the table's characters, too few to learn parts from; "
            "take a Chinese backbone, or add `babelstone` to --knowledge"
        )
    unknown = [each for each in table.parts if each not in vocabulary and _is_one_unknown_token(each, backend)]
    missing = sorted(each for each in unknown if each in counts) if args.add_characters else []
    backend, added = add_pieces(model, backend, missing)

    # A component that the backbone's characters do not show says nothing, and gives way to its own parts.
    shown = {part for character in fitted for part in (character, *table.decompose(character, args.structure_length))}
    described = sorted([*known, *(unknown if args.compose_characters else missing)])
    structures = {
        each: table.decompose(each, args.structure_length, None if each in known else shown) for each in described
    }
    tokenizer = as_tokenizer(StructureTokenizer, backend, backbone.tokenizer)
    tokenizer.model_max_length = min(tokenizer.model_max_length, model.config.max_position_embeddings)
    tokenizer.tables = _tables(structures, table, args.structure_length)

    characters = Characters(fitted, held_out, dict(zip(missing, range(added.start, added.stop), strict=True)))
    earlier = {} if args.from_scratch else _vectors_by_part(backbone)
    _give_structures(model, tokenizer, characters, earlier)
    model.get_input_embeddings().weight[added] = model.bert.structure.compose(part_ids_of(missing, tokenizer))
    return tokenizer, characters


def part_ids_of(characters: Any, tokenizer: StructureTokenizer) -> torch.Tensor:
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


def _is_one_unknown_token(character: str, backend: Tokenizer) -> bool:
    """Not so where the tokenizer drops it, or reads it as another, as it may with an accent or a private character."""
    return backend.normalizer is None or backend.normalizer.normalize_str(character).strip() == character


def _tables(structures: dict[str, Parts], table: StructureTable, length: int) -> dict[str, Any]:
    return {
        "sources": table.sources,
        "structure_length": length,
        "parts": ["", *sorted({part for parts in structures.values() for part in parts})],
        "structures": {character: " ".join(parts) for character, parts in structures.items()},
    }


def _vectors_by_part(backbone: Backbone) -> dict[str, torch.Tensor]:
    """What an earlier infusion learned."""
    if not isinstance(backbone.tokenizer, StructureTokenizer):
        return {}
    return dict(zip(backbone.tokenizer.tables["parts"], backbone.model.bert.structure.parts.weight, strict=True))


def _give_structures(
    model: Any, tokenizer: StructureTokenizer, characters: Characters, earlier: dict[str, torch.Tensor]
) -> None:
    described, parts = list(tokenizer.tables["structures"]), tokenizer.part_vocabulary
    embeddings = model.get_input_embeddings().weight[list(characters.fitted.values())]
    centre = model.bert.structure.centre if earlier else embeddings.mean(0)
    model.config.update(
        {
            "num_parts": len(parts),
            "num_composed_characters": len(described),
            "structure_length": tokenizer.tables["structure_length"],
            "unk_token_id": tokenizer.unk_token_id,
        }
    )
    model.bert.structure = structure = StructureEmbeddings(model.config)
    structure.centre[:] = centre
    structure.code_points[:] = torch.tensor(list(map(ord, described)))
    structure.part_ids[:] = part_ids_of(described, tokenizer)
    rows_of_parts = {parts[each]: row for row, each in enumerate(characters.fitted) if each in parts}
    fitted_ids = part_ids_of(characters.fitted, tokenizer)
    structure.parts.weight[1:] = fit_part_vectors(embeddings - centre, fitted_ids, len(parts), rows_of_parts)[1:]
    for part in parts.keys() & earlier.keys():
        structure.parts.weight[parts[part]] = earlier[part]
