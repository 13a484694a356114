from __future__ import annotations

from typing import Any, ClassVar

from .checkpoint import KnowfuseConfig


class AdapterFusionQAConfig(KnowfuseConfig):
    """`BertConfig`, and:

    Args:
        group_names: One adapter per name. Two or more are joined by a fusion layer.
        bottleneck_sizes: Each adapter's inner width. Default: an eighth of `hidden_size`.
        fusion_regularization: Weight of the penalty that holds the fusion's value matrix near the identity.
    """

    model_type = "knowfuse-adapter-fusion"
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["fusion_weights"]
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_adapter_fusion.AdapterFusionQAConfig",
        "AutoModel": "modeling_adapter_fusion.BertAdapterFusionQA",
        "AutoModelForMaskedLM": "modeling_adapter_fusion.AdapterFusionForMaskedLM",
        "AutoModelForMultipleChoice": "modeling_adapter_fusion.AdapterFusionForMultipleChoice",
        "AutoModelForQuestionAnswering": "modeling_adapter_fusion.AdapterFusionForQuestionAnswering",
        "AutoModelForSequenceClassification": "modeling_adapter_fusion.AdapterFusionForSequenceClassification",
        "AutoModelForTokenClassification": "modeling_adapter_fusion.AdapterFusionForTokenClassification",
    }

    def __init__(
        self,
        group_names: list[str] | None = None,
        bottleneck_sizes: list[int] | None = None,
        fusion_regularization: float = 0.01,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.group_names = list(group_names or ())
        self.bottleneck_sizes = list(bottleneck_sizes or [self.hidden_size // 8] * len(self.group_names))
        self.fusion_regularization = fusion_regularization
