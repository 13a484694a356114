"""WN18RR's one text for each entity, taken apart into a name, a description, and sentences that link to it."""

import re
from pathlib import Path

from knowfuse import Corpus, KnowledgeBase
from knowfuse.knowledge.options import FileOptions
from knowfuse.knowledge.readers.wordnet import synsets_in, wordnet_files


def read_wn18rr(folder: Path) -> tuple[KnowledgeBase, list[dict]]:
    """The graph, and its dictionary as linked text: in each entry and each example, the name links to its entity."""
    nodes, records = [], []
    for line in (folder / "entity2text.txt").read_text().splitlines():
        id, text = line.split("\t")
        name, _, gloss = text.partition(", ")
        definition = gloss.partition('"')[0].strip("; ")
        nodes.append({"id": id, "name": name, "description": definition})
        for sentence in (f"{name}: {definition}", *re.findall('"([^"]+)"', gloss)):
            found = re.search(rf"\b{re.escape(name)}\w*", sentence, re.IGNORECASE)
            links = [{"start": found.start(), "end": found.end(), "id": id}] if found else []
            records.append({"text": sentence, "links": links})
    splits = [folder / f"{split}.tsv" for split in ("train", "dev", "test")]
    return KnowledgeBase.load(*splits, nodes), records


def wordnet_glosses(folder: Path) -> Corpus:
    """Definitions and examples, without the words that they are about."""
    synsets = (each for file in wordnet_files(folder) for each in synsets_in(file, FileOptions()))
    return Corpus.load([text for each in synsets for text in (each.definition, *each.examples)])
