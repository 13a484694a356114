"""A small made-up task of each kind, which the tiny BERT can learn."""

from itertools import product

from tests.samples import EXAM, FILLERS

DRUGS, SIGNS = ["mud", "water", "pollen"], ["fever", "toe", "urine"]
_CASES = list(product(FILLERS, DRUGS, SIGNS))

REVIEWS = [{"text": f"{filler} the {drug} {sign}", "label": int(drug == "mud")} for filler, drug, sign in _CASES]
PAIRS = [
    {"sentence1": f"{filler} {sign}", "sentence2": drug, "score": 100 + 2 * DRUGS.index(drug)}
    for filler, drug, sign in _CASES
]
# Longer than a window of 24 tokens, with the answer early, midway or late.
PASSAGES = [
    {"question": "treat?", "context": context, "answers": [{"text": drug, "answer_start": context.index(drug)}]}
    for at, (filler, drug, sign) in enumerate(_CASES)
    for context in [f"{f'{filler} the ' * (at % 13)}{drug} {sign}{f' and {filler}' * (13 - at % 13)}"]
]
SENTENCES = [
    {
        "tokens": [filler, "hay", sign, "and", drug, "xyz"],
        "ner_tags": ["O", "B-sign", "I-sign", "O", "S-drug", "B-code"],
    }
    for filler, drug, sign in _CASES
]
RELATIONS = [
    {
        "text": f"{filler} {drug} and {sign} the cave",
        "spo_list": [
            {"subject": drug, "predicate": "treats", "object": {"@value": sign}},
            {"subject": drug, "predicate": "found in", "object": {"@value": "cave"}},
        ],
    }
    for filler, drug, sign in _CASES
]
MENTIONS = [
    {"text": f"{filler} {drug} {sign}", "normalized_result": "bank##mud" if drug == "mud" else "bank"}
    for filler, drug, sign in _CASES
]

ROWS = {
    "classification": REVIEWS,
    "similarity": PAIRS,
    "multiple_choice": EXAM,
    "extractive_qa": PASSAGES,
    "entities": SENTENCES,
    "triples": RELATIONS,
    "normalization": MENTIONS,
}
