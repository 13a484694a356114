"""Run without knowfuse and with an empty cache: loads each repository in one line, and then as its card says."""

import importlib.util
import json
import sys

import transformers
from transformers import AutoModel, AutoTokenizer, pipeline

assert importlib.util.find_spec("knowfuse") is None
job = json.loads(sys.stdin.read())
results = {"transformers": transformers.__version__}
for name, about in job["repos"].items():
    model = AutoModel.from_pretrained(name, trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
    states = model(**tokenizer(job["texts"], padding=True, return_tensors="pt")).last_hidden_state
    by_card = {}
    exec(about["snippet"], by_card)
    results[name] = {
        "class": type(model).__name__,
        "states": states.tolist(),
        "card_class": type(by_card["model"]).__name__,
        "card_inputs": {key: each.tolist() for key, each in by_card["inputs"].items()},
        "card_outputs": by_card["outputs"].tolist(),
        "answer": about["task"] and pipeline(about["task"], name, trust_remote_code=True)(about["query"]),
    }
print(json.dumps(results))
