from __future__ import annotations

from typing import Any, ClassVar

from .checkpoint import KnowfuseConfig


class LongAnswerPromptConfig(KnowfuseConfig):
    """`BertConfig`, and:

    Args:
        answer: How candidates are scored: `"discrete"`, `"continuous"`, `"similarity"` or `"embedding"`.
        num_virtual_tokens: Rows in the table of learned prompt tokens and answer digits.
        similarity_temperature: Cosines are divided by this before the softmax over candidates.
        index_size: For `"embedding"`, the number of infused names, whose vectors are kept.
        pooling: For `"embedding"`, how a text's states become one: `"mean"` or `"cls"`.
        calibration: The pipeline multiplies the first slot's scores by this, before it turns them into probabilities.
    """

    model_type = "knowfuse-long-answer"
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["last_hidden_state", "pooler_output", "scores"]
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_long_answer.LongAnswerPromptConfig",
        "AutoModel": "modeling_long_answer.BertForLongAnswerPrompt",
        "AutoModelForMaskedLM": "modeling_long_answer.LongAnswerPromptForMaskedLM",
        "AutoModelForMultipleChoice": "modeling_long_answer.LongAnswerPromptForMultipleChoice",
        "AutoModelForQuestionAnswering": "modeling_long_answer.LongAnswerPromptForQuestionAnswering",
        "AutoModelForSequenceClassification": "modeling_long_answer.LongAnswerPromptForSequenceClassification",
        "AutoModelForTokenClassification": "modeling_long_answer.LongAnswerPromptForTokenClassification",
    }

    def __init__(
        self,
        answer: str = "discrete",
        num_virtual_tokens: int = 64,
        similarity_temperature: float = 0.05,
        index_size: int = 0,
        pooling: str = "mean",
        calibration: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.answer = answer
        self.num_virtual_tokens = num_virtual_tokens
        self.similarity_temperature = similarity_temperature
        self.index_size = index_size
        self.pooling = pooling
        self.calibration = calibration
        self.custom_pipelines = {
            "long-answer": {"impl": "pipeline_long_answer.LongAnswerPipeline", "pt": ["AutoModel"]}
        }
