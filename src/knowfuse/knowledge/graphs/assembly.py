"""From the parts that readers give to one graph of numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..records import label_of
from ..skips import Skips
from .graph import HEAD, RELATION, TAIL, Graph
from .parts import GraphPart, Node, TypeSystem, text_table

NOT_IN_NODE_TABLE = "entity not in the node table"
# Hetionet's "Compound - treats - Disease", WordNet's "_has_part", and RDF's "subClassOf".
_BETWEEN_WORDS = re.compile(r"_| - |(?<=[a-z]{2})(?=[A-Z][a-z])")
# Hetionet's "Gene > regulates > Gene". A single sign, as in "dose > limit", has a meaning.
_ARROWS = re.compile(r" ([<>]) ([^<>]+) \1 ")


def assemble(parts: list[GraphPart], keeps_lone_entities: bool) -> Graph:
    """Lone entities are those in no triple. With them, a source needs no triples at all."""
    skips = Skips()
    for part in parts:
        skips.extend(part.skips)
    last_resort = (Node(*named) for part in parts for named in part.default_names.items())
    nodes = pa.concat_tables([*(part.nodes for part in parts), text_table(Node._fields, last_resort)])
    ends = [part.triples[column] for part in parts for column in ("head", "tail")]
    ids = _sorted_values([*ends, *[nodes["id"]] * keeps_lone_entities])
    names = _first_given(nodes, "name", ids)
    relations, relation_of = _relations_in_words(parts)
    is_named = names.is_valid().to_numpy(zero_copy_only=False)
    has_name_table = any(part.details["role"] == "nodes" and pc.count(part.nodes["name"]).as_py() for part in parts)

    shape = (len(ids), max(1, len(relations)), len(ids))
    # Each triple as one number, by split. The empty name is for those to train on.
    keys: dict[str, np.ndarray] = {}
    nothing = np.empty(0, np.int64)
    # Test and dev come first, so that a triple which is also in a training file stays theirs.
    for part in sorted((part for part in parts if len(part.triples)), key=lambda part: part.set_aside_as, reverse=True):
        heads, tails = (_positions(part.triples[column], ids) for column in ("head", "tail"))
        words = _positions(part.triples["relation"], pa.array(list(relation_of), pa.string()))
        part_keys = np.ravel_multi_index((heads, np.array(list(relation_of.values()))[words], tails), shape)
        rows = np.arange(len(part_keys))
        if if_unnamed := part.if_unnamed or (NOT_IN_NODE_TABLE if has_name_table else ""):
            rows = _keep(skips, part, rows, is_named[heads] & is_named[tails], if_unnamed)
        rows = _new_rows(skips, part, rows, part_keys, keys)
        keys[part.set_aside_as] = np.concatenate([keys.get(part.set_aside_as, nothing), part_keys[rows]])
    is_a_list = keeps_lone_entities and not any(part.details["role"] == "triples" for part in parts)
    if not len(keys.setdefault("", nothing)) and not is_a_list:
        raise InputError(
            f"{', '.join(part.name for part in parts)}: no usable triples ({str(skips) or 'there are none'})"
        )

    splits = {name: np.stack(np.unravel_index(np.sort(keys[name]), shape), 1).astype(np.int32) for name in sorted(keys)}
    is_kept = pc.is_in(ids, nodes["id"]).to_numpy(False) if keeps_lone_entities else np.zeros(len(ids), bool)
    used_entities = _renumber(splits.values(), [HEAD, TAIL], is_kept)
    used_relations = _renumber(splits.values(), [RELATION], np.zeros(len(relations), bool))
    ids, names = ids.take(used_entities), names.take(used_entities)
    types, entity_types = _types(nodes, ids)
    alias_ids = pa.array([id for part in parts for id in part.alias_ids], pa.string())
    return Graph(
        entities=pa.table(
            {"id": ids, "name": pc.coalesce(names, ids), "description": _first_given(nodes, "description", ids)}
        ),
        relations=[relations[at] for at in used_relations],
        triples=splits[""],
        set_aside={name: triples for name, triples in splits.items() if name},
        types=types,
        entity_types=entity_types,
        aliases=_aliases(nodes, ids, names),
        alias_entities=frozenset(pc.index_in(alias_ids, ids).drop_null().to_pylist()),
        type_system=next((part.types for part in parts if part.types), TypeSystem()),
        used=sum(map(len, splits.values())) + sum(part.rows_about_nodes for part in parts),
        skips=skips,
        sources=[{"name": part.name, **part.details} for part in parts],
    )


def in_words(relation: str) -> str:
    relation = _ARROWS.sub(r" \2 ", relation)
    return " ".join(_BETWEEN_WORDS.sub(" ", relation).split()) or relation


def _keep(skips: Skips, part: GraphPart, rows: np.ndarray, is_kept: np.ndarray, reason: str) -> np.ndarray:
    skips.add_rows(reason, rows[~is_kept], part.place_of)
    return rows[is_kept]


def _new_rows(
    skips: Skips, part: GraphPart, rows: np.ndarray, keys: np.ndarray, earlier: dict[str, np.ndarray]
) -> np.ndarray:
    """Those of `rows` whose triple is in no row before them, of this part or of an earlier one."""
    is_first = np.zeros(len(rows), bool)
    # `np.unique` would find the first rows by a stable sort, which is several times slower.
    order = np.argsort(given := keys[rows])
    given.sort()
    is_first[np.minimum.reduceat(order, np.flatnonzero(np.diff(given, prepend=-1)))] = True
    del order, given
    rows = _keep(skips, part, rows, is_first, "duplicate")
    for split, taken in earlier.items():
        reason = "duplicate" if split == part.set_aside_as else f"also in the {split} file"
        rows = _keep(skips, part, rows, ~np.isin(keys[rows], taken), reason)
    return rows


def _coded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    return column.combine_chunks().dictionary_encode()


def _sorted_values(columns: Iterable[pa.ChunkedArray]) -> pa.Array:
    return pa.concat_arrays([_coded(column).dictionary for column in columns]).unique().sort()


def _counted(columns: Iterable[pa.ChunkedArray]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update({each["values"]: each["counts"] for each in _coded(column).value_counts().to_pylist()})
    return counts


def _positions(column: pa.ChunkedArray, values: pa.Array) -> np.ndarray:
    """Each distinct text is looked up once."""
    coded = _coded(column)
    return pc.index_in(coded.dictionary, values).to_numpy()[coded.indices.to_numpy()]


def _first_given(nodes: pa.Table, column: str, ids: pa.Array) -> pa.Array:
    given = nodes.filter(nodes[column].is_valid())
    return given[column].take(pc.index_in(ids, given["id"].combine_chunks())).combine_chunks()


def _merged(texts: dict[str, str], counts: dict[str, int]) -> tuple[list[str], dict[str, int]]:
    """The distinct texts, each in its most common spelling, and each key's position among them."""
    spellings = {label_of(text): text for text in sorted(texts.values(), key=lambda text: (counts.get(text, 0), text))}
    positions = {folded: at for at, folded in enumerate(sorted(spellings))}
    return [spellings[folded] for folded in positions], {key: positions[label_of(text)] for key, text in texts.items()}


def _relations_in_words(parts: list[GraphPart]) -> tuple[list[str], dict[str, int]]:
    names = {key: name for part in reversed(parts) for key, name in part.relation_names.items()}
    keys = _counted(part.triples["relation"] for part in parts)
    counts = {in_words(names.get(key, key)): count for key, count in keys.items()}
    return _merged({key: in_words(names.get(key, key)) for key in keys}, counts)


def _types(nodes: pa.Table, ids: pa.Array) -> tuple[list[str], np.ndarray]:
    typed = nodes.filter(pc.and_(nodes["type"].is_valid(), pc.is_in(nodes["id"], ids)))
    counts = _counted([typed["type"]])
    types, position_of = _merged({name: name for name in counts}, counts)
    spellings = pa.array(list(position_of), pa.string())
    positions = np.array(list(position_of.values()), np.int32)[_positions(typed["type"], spellings)]
    return types, np.unique(np.stack([_positions(typed["id"], ids), positions], 1), axis=0)


def _aliases(nodes: pa.Table, ids: pa.Array, names: pa.Array) -> pa.Table:
    given = nodes.filter(nodes["alias"].is_valid())
    aliases = pa.table({"entity": pc.index_in(given["id"], ids), "alias": given["alias"]}).drop_null()
    aliases = aliases.filter(pc.not_equal(aliases["alias"], names.take(aliases["entity"])).fill_null(True))
    return (
        aliases.group_by(["entity", "alias"])
        .aggregate([])
        .sort_by([(name, "ascending") for name in aliases.column_names])
    )


def _renumber(splits: Iterable[np.ndarray], columns: list[int], is_kept: np.ndarray) -> np.ndarray:
    """Close the gaps that skipped triples left, in place. Returns the old numbers that are used or kept."""
    splits, is_used = list(splits), is_kept.copy()
    for triples in splits:
        is_used[triples[:, columns]] = True
    new_numbers = np.cumsum(is_used, dtype=np.int32) - 1
    for triples in splits:
        triples[:, columns] = new_numbers[triples[:, columns]]
    return np.flatnonzero(is_used)
