"""Train a fact memory, give 100 facts another tail and then remove them, and ask about those and about the others.

The edited heads have two or more relations, so that the memory has to choose, and a name of their own, so that a
question has one answer. The other questions have any head, and begin with all others about the edited heads.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from transformers import AutoModel, AutoTokenizer

from knowfuse import EntitiesConfig, EntitiesTrainer, KnowledgeBase, edit
from knowfuse.commands.runtime import quiet_libraries
from knowfuse.knowledge.entities.mentions import fold

# Training never sees the second.
WORDINGS = {"as trained": "{}", "in a longer sentence": "As far as anyone can tell, {} Or so it is written."}
# These ask for no fact that the graph has.
OTHER_MEANINGS = {"denied": "{head} never {relation} [MASK].", "turned round": "[MASK] {relation} {head}."}


def answers(folder: Path, questions: list[str]) -> list[str | None]:
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    return [next((each["id"] for each in model.answer(tokenizer, question, 1)), None) for question in questions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knowledge", nargs="+", help="a graph's files or folder")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--others", type=int, default=1000)
    parser.add_argument("--max_steps", type=int, default=-1)
    flags = parser.parse_args()
    quiet_libraries()

    graph, random = KnowledgeBase.load(*flags.knowledge), Random(0)
    ids, names = graph.entities["id"].to_pylist(), Counter(map(fold, graph.all_names()))
    tails: Any = defaultdict(set)
    for head, relation, tail in graph.triples.tolist():
        tails[head, relation].add(ids[tail])
    keys, relations = random.sample(sorted(tails), len(tails)), Counter(head for head, _ in tails)
    edited = [key for key in keys if relations[key[0]] > 1 and names[fold(graph.name(key[0]))] == 1][: flags.edits]
    heads = {head for head, _ in edited}
    others = sorted((key for key in keys if key not in edited), key=lambda key: key[0] not in heads)[: flags.others]
    new = [
        random.choice(sorted(set().union(*(tails[each] for each in keys if each[1] == key[1])) - tails[key]))
        for key in edited
    ]
    rows = [
        {"head": ids[head], "relation": graph.relations[relation], "tail": tail}
        for (head, relation), tail in zip(edited, new, strict=True)
    ]

    with tempfile.TemporaryDirectory() as scratch:
        trained, changed, emptied = (Path(scratch, name) for name in ("trained", "changed", "emptied"))
        quiet = {"disable_tqdm": True, "logging_steps": 10**6, "max_steps": flags.max_steps}
        args = EntitiesConfig(str(trained), mechanisms="fact_memory", **quiet)
        report = EntitiesTrainer(flags.model, args, graph).infuse()
        started = time.perf_counter()
        edit(trained, changed, change=rows)
        print(f"{graph}: probe {report['probe']['after']:.1%}")
        print(f"training {report['training']['seconds']:.0f} s, editing {time.perf_counter() - started:.1f} s")
        edit(changed, emptied, remove=rows)
        beside = sum(head in heads for head, _ in others)
        print(f"{len(edited)} edited and {len(others)} others, of which {beside} are about an edited head")
        print("| wording | right before | edited: new answer | others: unchanged | then removed: no answer |")
        for title, wording in WORDINGS.items():
            asked = [
                wording.format(f"{graph.name(head)} {graph.relations[relation]} [MASK].")
                for head, relation in (*edited, *others)
            ]
            before, after, count = answers(trained, asked), answers(changed, asked), len(edited)
            figures = (
                fmean(answer in tails[key] for key, answer in zip((*edited, *others), before, strict=True)),
                fmean(given == wanted for given, wanted in zip(after, new, strict=False)),
                fmean(given == earlier for given, earlier in zip(after[count:], before[count:], strict=True)),
                fmean(given is None for given in answers(emptied, asked[:count])),
            )
            print(f"| {title} | {' | '.join(f'{each:.1%}' for each in figures)} |")
        for title, wording in OTHER_MEANINGS.items():
            asked = [wording.format(head=graph.name(head), relation=graph.relations[by]) for head, by in edited]
            print(f"{title}: no answer to {fmean(given is None for given in answers(trained, asked)):.1%}")


if __name__ == "__main__":
    main()
