"""The model classes that the checkpoint suite holds to its promises. A new one is a line in `FAMILIES`."""

import os
import sys
from dataclasses import dataclass, field
from typing import Any

import torch

from tests import samples

# A checkpoint may have added 龘 to its vocabulary, and may compose 靐.
TEXTS = ["the bank and the 龘 river today", "flu 靐"]
# `make test` adds an environment with the other major version of transformers.
STRANGERS = [sys.executable, *filter(None, [os.environ.get("KNOWFUSE_OTHER_PYTHON")])]


def same(actual, expected, tolerance=1e-5):
    torch.testing.assert_close(torch.as_tensor(actual), torch.as_tensor(expected), atol=tolerance, rtol=tolerance)


@dataclass(frozen=True)
class Family:
    method: str
    model_class: str
    knowledge: Any
    # The pipeline that the checkpoint carries, and a question for it.
    task: str | None = None
    query: Any = None
    is_exportable: bool = True
    # A class with a loss, and what it trains on, where that is not `AutoModel` on the infusion's own examples.
    loss_class: str = "AutoModel"
    labelled: Any = None
    corpus: Any = None
    settings: dict = field(default_factory=dict)

    def trainer(self, backbone, output_dir, **settings):
        from knowfuse.methods import METHODS

        trainer_class = METHODS[self.method]
        settings = {"max_steps": 3, "bf16": False, "disable_tqdm": True, "use_cpu": True, **self.settings, **settings}
        text = {"corpus": self.corpus} if self.corpus else {}
        return trainer_class(backbone, trainer_class.config_class(str(output_dir), **settings), self.knowledge, **text)


# One word is outside the tiny BERT's vocabulary, so that the checkpoints have grown embeddings.
_SENSES = [*samples.SENSES, {"word": "龘", "sense": "a flying animal", "sentence": "the 龘 and the cave"}]
# Enough for two full steps in each group.
_TRIPLES = [{**row, "head": f"{row['head']} {letter}"} for row in samples.TRIPLES for letter in "abc"]
# The texts above and the labelled rows below mention some of these, and "bank" is two entities' name.
_ENTITIES = [
    {"id": "bank 1", "name": "bank", "type": "Place", "description": "the side of a river"},
    {"id": "bank 2", "name": "bank", "type": "Firm", "description": "a place for cash"},
    *({"id": name, "name": name, "type": "Thing", "description": ""} for name in ("flu", "fever", "river", "cash")),
    *({"id": name, "name": name, "type": "Time", "description": name} for name in ("today again", "slowly", "later")),
]
_FACTS = [
    {"head": head, "relation": relation, "tail": tail["id"]}
    for at, head in enumerate(each["id"] for each in _ENTITIES if each["id"] != "river")
    for relation, tail in zip(("notice", "treat", "treat"), (_ENTITIES * 2)[at + 1 :], strict=False)
]
# Not balanced: a random BERT reads all rows alike, so their gradients would cancel and leave only rounding.
_LABELLED = [(" ".join(samples.FILLERS[: row + 1]), int(row % 3 == 0)) for row in range(6)]
# The settings that give each mechanism the most to do.
MECHANISMS = {
    "tags": {"tags": ["types", "description", "treat"]},
    "entity_embedding": {},
    "sentence_tree": {"splice_descriptions": True},
    "linker": {},
    "entity_memory": {},
    "mention_memory": {},
    "fact_memory": {},
    "side_adapters": {},
    "fusion": {"neighbours": "text"},
    "pooled": {},
}


def carrying(*mechanisms, **settings):
    from knowfuse import KnowledgeBase

    own = {name: value for each in mechanisms for name, value in MECHANISMS[each].items()}
    return Family(
        "entities",
        "BertWithEntities",
        KnowledgeBase.load(_FACTS, _ENTITIES),
        is_exportable=False,
        loss_class="AutoModelForSequenceClassification",
        labelled=_LABELLED,
        corpus=[f"The {each['name']} and the {cue}." for each in _ENTITIES for cue in ("cave", "mud", "toe")],
        settings={"mechanisms": ",".join(mechanisms), "learning_rate": 1e-2, **own, **settings},
    )


# The suite takes a minute for each, so CI runs them all in one model.
EACH_MECHANISM = {name: carrying(name) for name in MECHANISMS}
EACH_MECHANISM |= {f"fusion-{each}": carrying("fusion", neighbours=each) for each in ("none", "graph")}

FAMILIES = {
    "long_answer-senses": Family(
        "long_answer", "BertForLongAnswerPrompt", _SENSES, "long-answer", {"word": "bat", "sentence": "a bat cave"}
    ),
    "long_answer-attributes": Family(
        "long_answer",
        "BertForLongAnswerPrompt",
        samples.ATTRIBUTES,
        "long-answer",
        "treat the toe",
        settings={"answer": "embedding"},
    ),
    "adapter_fusion": Family(
        "adapter_fusion",
        "BertAdapterFusionQA",
        _TRIPLES,
        is_exportable=False,
        loss_class="AutoModelForSequenceClassification",
        labelled=_LABELLED,
    ),
    "structure": Family(
        "structure",
        "BertWithStructureEmbeddings",
        samples.STRUCTURES,
        corpus=samples.CORPUS,
        settings={"max_seq_length": 16, "mlm_probability": 0.3},
    ),
    "entities": carrying(*MECHANISMS),
}

# One step of plain gradient descent at a constant rate: the change of the weights is the gradient.
ONE_SGD_STEP = {
    "max_steps": 1,
    "optim": "sgd",
    "learning_rate": 1.0,
    "lr_scheduler_type": "constant",
    "max_grad_norm": 0,
}
# An unused parameter breaks training on several processes only at the second step.
TWO_SGD_STEPS = {**ONE_SGD_STEP, "max_steps": 2, "learning_rate": 0.1}

if __name__ == "__main__":
    name, backbone, output_dir = sys.argv[1:]
    (FAMILIES | EACH_MECHANISM)[name].trainer(
        backbone, output_dir, per_device_train_batch_size=16, **TWO_SGD_STEPS
    ).infuse()
