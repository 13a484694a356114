"""Small made-up knowledge, and a tiny random BERT that can spell it."""

import csv
import itertools
import json
import string
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

CUES = {
    ("bank", "a place that keeps money"): ["loan", "cash", "account"],
    ("bank", "the edge of a river"): ["water", "mud", "fish"],
    ("bat", "a flying animal"): ["cave", "night", "wings"],
    ("bat", "a club for hitting a ball in a game"): ["swing", "pitch", "score"],
}
FILLERS = ["today", "again", "there", "slowly", "first", "later", "often", "twice"]
SENSES = [
    {"word": word, "sense": sense, "sentence": f"{filler} the {word} and the {cue}"}
    for (word, sense), cues in CUES.items()
    for cue, filler in itertools.product(cues, FILLERS)
]
SIGNS = {"flu": "fever", "gout": "toe", "hay fever": "pollen", "chronic kidney disease": "urine"}
ATTRIBUTES = [
    {"entity": entity, "category": category, "text": f"{verb} the {sign} {filler}"}
    for entity, sign in SIGNS.items()
    for (category, verb), filler in itertools.product([("symptom", "notice"), ("treatment", "treat")], FILLERS)
]
# A disease's drug follows from its organ, and a drug's sign from the drug.
TRIPLES = [
    {"head": head, "head_type": kind, "relation": relation, "tail": tail, "tail_type": tail_kind}
    for organ, drug in {"toe": "mud", "urine": "water", "wings": "pollen"}.items()
    for filler in FILLERS
    for head, kind, relation, tail, tail_kind in [
        (f"{filler} {organ} disease", "Disease", "treat", drug, "Drug"),
        (f"{filler} {organ} disease", "Disease", "place", organ, "Organ"),
        (f"{filler} {drug}", "Drug", "notice", f"{organ} fever", "Sign"),
        (f"{filler} {drug}", "Drug", "notice", "night", "Sign"),
    ]
]
ENTITIES = [
    {
        "name": name,
        "type": kind,
        "description": f"a {kind.lower()} of the {name.split()[-1][:3]} {at}",
        "aliases": f"x{at}",
    }
    for at, (name, kind) in enumerate(
        {row[end]: row[f"{end}_type"] for row in TRIPLES for end in ("head", "tail")}.items()
    )
]
MENTIONS = [
    f"The {row['head']} and {row['tail']}, {filler} in the night."
    for row, filler in zip(TRIPLES, itertools.cycle(FILLERS[:3]))
]
# The label follows from the context's last word.
QUESTIONS = [
    {"question": f"treat {disease} {filler}?", "context": f"the {sign} and the {cue}", "label": label}
    for (disease, sign), filler in itertools.product(SIGNS.items(), FILLERS)
    for cue, label in [("cash", "yes"), ("loan", "yes"), ("cave", "no")]
]
EXAM = [
    {
        "question": f"Notice the {sign} {filler}. Treat?",
        "options": dict(zip("ABC", ["mud", "mud mud", "water", "mud", "mud mud"][at % 3 :], strict=False)),
        "answer_idx": "CBA"[at % 3],
    }
    for at, (sign, filler) in enumerate(itertools.product(SIGNS.values(), FILLERS))
]
STRUCTURES = {
    "的": "⿰白勺",
    "意": "⿱音心",
    "思": "⿱田心",
    "是": "⿱日𤴓",
    "水": "水",
    "果": "⿻日木",
    "苹": "⿱艹平",
    "简": "⿱𥫗间",
    "称": "⿰禾尔",
    "穗": "⿰禾惠",
    "惠": "⿱{7}心",
    "想": "⿱相心",
    "草": "⿱艹早",
    "龘": "⿱龍龖",
    "靐": "⿱雷⿰雷雷",
    "呆": "⿱口木",
    "杏": "⿱木口",
    "𰻝": "⿺辶⿳穴言心",
    "𰻞": "⿺辶⿳穴馬心",
}
# The tiny BERT knows only 的意思是水果苹. The table has some of these other characters, and some that are not here.
CORPUS = [
    f"{first}{second}{third}。"
    for first, second, third in itertools.product(
        ["苹果是水果", "简称的意思是穗", "广州简称穗", "龘的意思", "the 7 flu"],
        ["，是果的意思", "，水是水", " and 苹果的水", "，意思是简称"],
        ["", "，是的", "，的意思是水果", "，苹果是苹果的果", "，称水"],
    )
]
GLOSSARY = [
    {"term": "apnea", "definition": "a pause in breathing, often in sleep"},
    {"term": "Ménière's disease", "definition": 'a disorder of the "inner" ear; it causes vertigo'},
    {"term": "NA", "definition": "not applicable to this patient"},
    {"term": "007", "definition": "the code of the night ward"},
    {"term": "1e5", "definition": "one hundred thousand cells"},
    {"term": "null", "definition": "a variant with no function"},
]


def shared_file(name):
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"the public file {name} is not beside the checkout")
    return SHARED_DATA / name


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def stir(model, scale=0.1):
    """Give adapters and fusion weights that tell a wrong formula from the right one, as their first ones do not."""
    import torch

    torch.manual_seed(1)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if ".adapters." in name or ".fusion." in name:
                weight += scale * torch.randn_like(weight)
    return model


def save_tiny_bert(folder, model_class="BertForPreTraining", lowercase=True, positions=160):
    import torch
    import transformers
    from safetensors.torch import load_file, save_file

    words = {word for row in SENSES + ATTRIBUTES for value in row.values() for word in value.split()}
    letters = string.ascii_lowercase + string.digits
    pieces = {*words, *letters, *(f"##{letter}" for letter in letters), *string.punctuation, *"的意思是。水果苹"}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(pieces)]
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=positions,
    )
    torch.manual_seed(0)
    getattr(transformers, model_class)(config).save_pretrained(folder)
    # Google's published BERTs still have TensorFlow's names for these.
    weights = {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): weight.clone()
        for name, weight in load_file(folder / "model.safetensors").items()
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": lowercase}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder
