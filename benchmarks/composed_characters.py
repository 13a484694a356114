"""What composing is worth, for a structure checkpoint and text that it has not trained on.

python benchmarks/composed_characters.py CHECKPOINT CORPUS...

Truly unknown characters are too few in a text to measure on. Characters that no part was fitted to stand in for them.
So the checkpoint must come from a run on a sample, such as --train_fraction 0.999, which never learns those.
"""

import sys
from random import Random

import numpy as np
import torch

from knowfuse import Corpus
from knowfuse.intervals import estimate
from knowfuse.knowledge.records import is_chinese
from knowfuse.knowledge.structures.sequences import ARITY
from knowfuse.methods.structure.characters import HAS_LEARNED_HELD_OUT
from knowfuse.modeling.configuration_structure import FIRST_COMPOSED_ID
from knowfuse.training.checkpoints import load_checkpoint

REACH, PER_CHARACTER, KNOWN, UNKNOWN = 20, 5, 1500, 300

model, tokenizer = load_checkpoint(sys.argv[1])
if tokenizer.tables.get(HAS_LEARNED_HELD_OUT):
    sys.exit(f"{sys.argv[1]}: has learned the parts of all characters; infuse with --train_fraction 0.999")
random, vocabulary = Random(0), tokenizer.get_vocab()


def states_at(rows, positions):
    batches = (tokenizer.pad({"input_ids": rows[at : at + 50]}, return_tensors="pt") for at in range(0, len(rows), 50))
    states = [row for batch in batches for row in model(**batch).last_hidden_state]
    return torch.stack([row[at] for row, at in zip(states, positions, strict=True)])


def percent(figure):
    return f"{figure['value']:.1%}" + (" ({:.1%} to {:.1%})".format(*figure["interval"]) if figure["interval"] else "")


def read_neighbours():
    """Mask the character after a held-out one, which is shown as [UNK], as its parts, or as itself."""
    places = {character: [] for character in tokenizer.tables["held_out"]}
    for text in Corpus.load(*sys.argv[2:]):
        for at, character in enumerate(text[:-1]):
            if (
                character in places
                and is_chinese(text[at + 1])
                and text[at + 1] in vocabulary
                and text[at + 1] != character
            ):
                places[character].append((text[max(0, at - REACH) : at + 1], text[at + 1], text[at + 2 : at + REACH]))
    asked = [each for found in places.values() for each in random.sample(found, min(len(found), PER_CHARACTER))]
    characters = [before[-1] for before, _, _ in asked]
    rows = tokenizer([before + tokenizer.mask_token + after for before, _, after in asked])["input_ids"]
    right = torch.tensor([vocabulary[answer] for _, answer, _ in asked])

    def hits(id_of):
        shown = [
            [id_of(own) if each == vocabulary[own] else each for each in row]
            for row, own in zip(rows, characters, strict=True)
        ]
        logits = model.cls(states_at(shown, [row.index(tokenizer.mask_token_id) for row in rows]))
        logits[:, tokenizer.unk_token_id] = -torch.inf
        return (logits.argmax(1) == right).numpy().astype(float)

    unknown, composed = hits(lambda own: tokenizer.unk_token_id), hits(lambda own: FIRST_COMPOSED_ID + ord(own))
    print(f"Accuracy on {len(asked):,} masks after {len(set(characters))} held-out characters, which are shown")
    results = {
        "as [UNK]": unknown,
        "as parts": composed,
        "as themselves": hits(vocabulary.get),
        "parts - [UNK]": composed - unknown,
    }
    for name, values in results.items():
        print(f"  {name}: {percent(estimate(values, np.ones(len(values)), np.array(characters)))}")


def compare_with_kin():
    """Whether an unknown character is nearer to the characters that share a component than to all."""
    described = [each for each in tokenizer.tables["structures"] if "一" <= each <= "鿿"]
    random.shuffle(described)
    known = [each for each in described if each in vocabulary][:KNOWN]
    unknown = [each for each in described if each not in vocabulary][:UNKNOWN]
    components = [set(tokenizer.decompose(each)) - ARITY.keys() for each in unknown]
    is_kin = torch.tensor([[not parts.isdisjoint(tokenizer.decompose(each)) for each in known] for parts in components])

    def embeddings(characters):
        ids = torch.tensor(tokenizer.convert_tokens_to_ids(characters))
        return model.get_input_embeddings()(ids) - model.composer.centre

    def states(characters):
        return states_at(tokenizer([f"这是{each}字。" for each in characters])["input_ids"], [3] * len(characters))

    for vectors in (embeddings, states):
        own, others = (torch.nn.functional.normalize(vectors(some)) for some in (unknown, known))
        cosines, has_kin = own @ others.T, is_kin.any(1)
        to_kin, to_all = ((cosines * is_kin).sum(1) / is_kin.sum(1))[has_kin], cosines.mean(1)[has_kin]
        nearer = (to_kin > to_all).float().mean()
        print(f"By their {vectors.__name__}, {nearer:.1%} of {len(to_kin)} unknown characters are nearer to their kin")
        print(f"  mean cosine: {to_kin.mean():.3f} to kin, {to_all.mean():.3f} to random characters")
        print(f"  highest cosine between two of them: {(own @ own.T).triu(1).max():.4f}")
    sequences = [parts for each, parts in tokenizer.tables["structures"].items() if each not in vocabulary]
    print(f"{len(sequences) - len(set(sequences))} of {len(sequences):,} composed characters repeat another's parts")


with torch.no_grad():
    read_neighbours()
    compare_with_kin()
