"""A UMLS folder: names from `MRCONSO`, triples from `MRREL`, and types from `MRSTY`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..graphs.options import GraphOptions
from ..graphs.parts import GraphPart, Node, TypeSystem, text_table
from ..skips import Skips
from .rrf import find_rrf, read_rrf
from .semantic_network import find_semantic_network, semantic_groups

# REL, where a row has no RELA. Like RELA, it says what the second concept is to the first.
_REL_IN_WORDS = {
    "AQ": "allowed qualifier of",
    "CHD": "child of",
    "PAR": "parent of",
    "QB": "can be qualified by",
    "RB": "broader than",
    "RL": "similar to",
    "RN": "narrower than",
    "RO": "related to",
    "RQ": "possibly synonymous with",
    "RU": "related to",
    "SIB": "sibling of",
    "SY": "synonym of",
    "XR": "not related to",
}


def umls_folders(folder: Path) -> list[Path]:
    """The folders with RRF files: this one, or else those with `MRREL` one or two levels below."""
    if any(".rrf" in file.name.lower() for file in folder.glob("MR*")):
        return [folder]
    return sorted({file.parent for pattern in ("*/MRREL.*", "*/META/MRREL.*") for file in folder.glob(pattern)})


def read_umls(folder: Path, options: GraphOptions) -> GraphPart:
    language, skips = (options.language or "ENG").upper(), Skips()
    relations_file = _file(folder, "MRREL")
    concepts, aliases = _names(_file(folder, "MRCONSO"), language, options)
    ids = concepts["id"].combine_chunks()
    triples, lines = _triples(relations_file, ids, f"concept with no name in {language}", skips, options)
    types = _types(folder, options)
    codes = dict(zip(*(types.group_by(["code", "type"]).aggregate([]).to_pydict().values()), strict=True))
    network = find_semantic_network(folder, options.semantic_network)
    tables = [text_table(Node._fields), concepts, types.drop_columns("code"), aliases]
    nodes = pa.concat_tables(tables, promote_options="default")
    read = {"MRCONSO": True, "MRSTY": len(types), "the Semantic Network": network}
    return GraphPart(
        relations_file.name,
        triples,
        lambda row: f"{relations_file.name}, line {lines[row]}",
        nodes,
        relation_names=_REL_IN_WORDS,
        types=TypeSystem(semantic_groups(folder, codes), codes, network),
        skips=skips,
        details={
            "role": "UMLS",
            "with": [name for name, is_read in read.items() if is_read],
            "language": language,
            "license": "the UMLS Metathesaurus licence; not to be redistributed",
        },
    )


def _file(folder: Path, table: str) -> Path:
    if not (path := find_rrf(folder, table)):
        raise InputError(f"{folder}: {table}.RRF is missing; a UMLS graph needs MRCONSO.RRF and MRREL.RRF")
    return path


def _unwanted(batch: pa.RecordBatch, options: GraphOptions) -> Iterator[tuple[str, pa.Array]]:
    if options.umls_sources:
        yield "vocabulary not asked for", pc.invert(pc.is_in(batch["SAB"], pa.array(_vocabularies(options))))
    if not options.keep_suppressed:
        yield "suppressed", pc.is_in(batch["SUPPRESS"], pa.array(["O", "E", "Y"]))


def _vocabularies(options: GraphOptions) -> list[str]:
    given = options.umls_sources or []
    return [name.upper() for each in ([given] if isinstance(given, str) else given) for name in each.split(",") if name]


def _names(path: Path, language: str, options: GraphOptions) -> tuple[pa.Table, pa.Table]:
    """Each concept's best name among the wanted atoms (the preferred term, then form, then atom), and all of them."""
    atoms, vocabularies, languages = [], set(), set()
    for batch in read_rrf(
        path, "MRCONSO", ["CUI", "LAT", "TS", "STT", "ISPREF", "SAB", "STR", "SUPPRESS"], options.encoding
    ):
        vocabularies.update(batch["SAB"].unique().to_pylist())
        languages.update(batch["LAT"].unique().to_pylist())
        is_wanted = pc.and_(pc.equal(batch["LAT"], language), pc.not_equal(batch["STR"], ""))
        for _, is_unwanted in _unwanted(batch, options):
            is_wanted = pc.and_not(is_wanted, is_unwanted)
        batch = batch.filter(is_wanted)
        faults = (pc.not_equal(batch[column], best) for column, best in (("TS", "P"), ("STT", "PF"), ("ISPREF", "Y")))
        ranked = pc.binary_join_element_wise(*(pc.if_else(fault, "1", "0") for fault in faults), batch["STR"], "")
        atoms.append(pa.table({"id": batch["CUI"], "name": ranked}))
    if absent := sorted(set(_vocabularies(options)) - vocabularies):
        raise InputError(f"--umls_sources: {path.name} has no {absent[0]} (it has: {', '.join(sorted(vocabularies))})")
    if language not in languages:
        raise InputError(f"--language: {path.name} has no {language} (it has: {', '.join(sorted(languages))})")
    every = pa.concat_tables(atoms)
    best = every.group_by("id").aggregate([("name", "min")])
    every = every if options.is_about_entities else every.slice(0, 0)
    return (
        pa.table({"id": best["id"], "name": pc.utf8_slice_codeunits(best["name_min"], 3)}),
        pa.table({"id": every["id"], "alias": pc.utf8_slice_codeunits(every["name"], 3)}),
    )


def _triples(
    path: Path, ids: pa.Array, unnamed: str, skips: Skips, options: GraphOptions
) -> tuple[pa.Table, np.ndarray]:
    """A row reads CUI2, RELA, CUI1. Returns the triples, as numbers into `ids`, and their lines."""
    heads, relations, tails, lines, lines_read = [], [], [], [], 0
    blocks = read_rrf(path, "MRREL", ["CUI1", "REL", "CUI2", "RELA", "SAB", "SUPPRESS"], options.encoding)
    # Each lookup builds a hash table of all concepts, so it takes both columns, and at least as many rows.
    for batch in _joined(blocks, len(ids)):
        ends = pc.index_in(pa.concat_arrays([batch["CUI2"], batch["CUI1"]]), ids).fill_null(-1).to_numpy()
        head, tail = ends.reshape(2, -1)
        relation = pc.if_else(pc.equal(batch["RELA"], ""), batch["REL"], batch["RELA"])
        line, is_kept = (
            np.arange(lines_read + 1, lines_read + len(batch) + 1, dtype=np.int32),
            np.ones(len(batch), bool),
        )
        lines_read += len(batch)
        for reason, is_skipped in (
            *_unwanted(batch, options),
            ("empty relation", pc.equal(relation, "")),
            (unnamed, (head < 0) | (tail < 0)),
            ("between two names of one concept", head == tail),
        ):
            skipped = is_kept & np.asarray(is_skipped)
            skips.add_rows(reason, line[skipped], lambda number: f"{path.name}, line {number}")
            is_kept &= ~skipped
        heads.append(head[is_kept])
        tails.append(tail[is_kept])
        lines.append(line[is_kept])
        relations.append(relation.filter(is_kept).dictionary_encode())
    head, tail = (pa.DictionaryArray.from_arrays(np.concatenate(each), ids) for each in (heads, tails))
    return pa.table({"head": head, "relation": pa.chunked_array(relations), "tail": tail}), np.concatenate(lines)


def _joined(blocks: Iterator[pa.RecordBatch], fewest_rows: int) -> Iterator[pa.RecordBatch]:
    for first in blocks:
        held = [first]
        while sum(map(len, held)) < fewest_rows and (block := next(blocks, None)) is not None:
            held.append(block)
        yield from pa.Table.from_batches(held).combine_chunks().to_batches() if len(held) > 1 else held


def _types(folder: Path, options: GraphOptions) -> pa.Table:
    schema = pa.schema(dict.fromkeys(["CUI", "TUI", "STY"], pa.string()))
    path = find_rrf(folder, "MRSTY")
    batches = read_rrf(path, "MRSTY", schema.names, options.encoding) if path else ()
    return pa.Table.from_batches(batches, schema).rename_columns(["id", "code", "type"])
