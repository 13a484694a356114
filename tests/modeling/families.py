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

FAMILIES = {
    "long_answer-senses": Family(
        "long_answer", "BertForLongAnswerPrompt", _SENSES, "long-answer", {"word": "bat", "sentence": "a bat cave"}
    ),
    "long_answer-attributes": Family(
        "long_answer", "BertForLongAnswerPrompt", samples.ATTRIBUTES, "long-answer", "treat the toe"
    ),
    "adapter_fusion": Family(
        "adapter_fusion",
        "BertAdapterFusionQA",
        _TRIPLES,
        is_exportable=False,
        loss_class="AutoModelForSequenceClassification",
        labelled=[(" ".join(samples.FILLERS[: row + 1]), row % 2) for row in range(6)],
    ),
    "structure": Family(
        "structure",
        "BertWithStructureEmbeddings",
        samples.STRUCTURES,
        corpus=samples.CORPUS,
        settings={"max_seq_length": 16, "mlm_probability": 0.3},
    ),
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
    FAMILIES[name].trainer(backbone, output_dir, per_device_train_batch_size=16, **TWO_SGD_STEPS).infuse()
