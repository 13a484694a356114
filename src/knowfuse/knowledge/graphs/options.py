from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ...settings import setting
from ..options import FileOptions


@dataclass
class GraphOptions(FileOptions):
    """For graphs. A column is named by its header or, in a file without one, by its number from 1."""

    # Whether entities that are in no triple are kept too, and UMLS's many aliases.
    is_about_entities: ClassVar[bool] = False

    triples_file: list[str] | None = setting(None, "The files of triples to train on, and no others in the folder.")
    nodes_file: list[str] | None = setting(None, "The tables of entities' names, types and descriptions.")
    relations_file: list[str] | None = setting(None, "The tables of relations' names.")
    head_column: str | None = setting(None, "The triples' column of heads.")
    relation_column: str | None = setting(None, "The triples' column of relations.")
    relation_name: str | None = setting(None, "The relation of all rows, in tables of two columns: head and tail.")
    tail_column: str | None = setting(None, "The triples' column of tails.")
    id_column: str | None = setting(None, "The node table's column whose values the triples use.")
    name_column: str | None = setting(None, "The node table's column of names.")
    type_column: str | None = setting(None, "The node table's column of types.")
    description_column: str | None = setting(None, "The node table's column of descriptions.")
    alias_column: str | None = setting(None, "The node table's column of other names, joined by | or ;.")
    language: str | None = setting(None, "The language of names: ENG (default) or CHI for UMLS, en or zh for RDF.")
    umls_sources: list[str] | None = setting(None, "Only these UMLS vocabularies, such as SNOMEDCT_US. Default: all.")
    keep_suppressed: bool | None = setting(None, "Use the UMLS names and relations that are marked as suppressible.")
    semantic_network: str | None = setting(None, "The folder with SRSTR and SRDEF. Default: NET, in or beside UMLS's.")
