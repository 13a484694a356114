"""Each objective alone, on real knowledge, with its held-out probe beside the best without training."""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from knowfuse import KnowledgeBase, ObjectivesConfig, ObjectivesTrainer
from knowfuse.knowledge.options import FileOptions
from knowfuse.knowledge.readers.wordnet import synsets_in, wordnet_files
from knowfuse.methods.objectives import OBJECTIVES

HPO, EXAMPLES, GLOSSES = "HPO", "WordNet's examples", "WordNet's glosses"
# HPO's text holds each term's definition, which would give these their answers, and it has one relation.
SOURCES = {
    **dict.fromkeys(["entity_replace", "supersense", "entity_link", "definition"], EXAMPLES),
    "relation": GLOSSES,
}
EVERY_NTH_GLOSS = 6


def examples(wordnet: Path) -> Iterator[dict[str, Any]]:
    """Each sentence that has one of its synset's words as it is, linked to that synset."""
    for synset in (each for file in wordnet_files(wordnet) for each in synsets_in(file, FileOptions())):
        for text in synset.examples:
            if found := re.search(rf"\b({'|'.join(map(re.escape, synset.words))})\b", text):
                yield {"text": text, "mentions": [{"start": found.start(), "end": found.end(), "id": synset.id}]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hpo", type=Path, help="the folder that examples/hpo_branches.py writes")
    parser.add_argument("wordnet", type=Path, help="the folder with data.noun")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--tokens", type=int, default=150_000)
    parser.add_argument("--only", nargs="+", default=list(OBJECTIVES))
    flags = parser.parse_args()

    @cache
    def source(name: str) -> tuple[KnowledgeBase, Any]:
        if name == HPO:
            return KnowledgeBase.load(flags.hpo / "ontology.csv", flags.hpo / "terms.csv"), flags.hpo / "corpus.txt"
        wordnet = KnowledgeBase.load(flags.wordnet)
        glosses = map(wordnet.described_name, range(0, len(wordnet.entities), EVERY_NTH_GLOSS))
        return wordnet, list(examples(flags.wordnet) if name == EXAMPLES else glosses)

    print("| objective | knowledge | n | no model | backbone | trained | gain (95% interval) | seconds |")
    for objective in flags.only:
        knowledge, corpus = source(name := SOURCES.get(objective, HPO))
        with tempfile.TemporaryDirectory() as folder:
            settings = {"per_device_train_batch_size": 16, "probe_fraction": 0.2, "disable_tqdm": True}
            args = ObjectivesConfig(
                folder, objectives=objective, max_tokens=flags.tokens, logging_steps=10**6, **settings
            )
            started = time.perf_counter()
            probe = ObjectivesTrainer(flags.model, args, knowledge, corpus=corpus).infuse()["probe"]
        figures = " | ".join(f"{100 * probe[key]:.1f}" for key in ("baseline", "before", "after"))
        low, high = (100 * end for end in probe["gain"]["interval"])
        gain = f"{100 * probe['gain']['value']:+.1f} ({low:+.1f} to {high:+.1f})"
        seconds = time.perf_counter() - started
        print(f"| `{objective}` | {name} | {probe['n']} | {figures} | {gain} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
