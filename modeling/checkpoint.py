"""What the configs and models of all methods share, so that every checkpoint makes the same promises."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import torch
from transformers import BertConfig, BertModel, BertPreTrainedModel

FORMAT_VERSION = 2


class KnowfuseConfig(BertConfig):
    """A BERT config that names its own code and the version of the checkpoint format.

    Args:
        pretrained_mlm_head: False if the backbone came without an MLM head, and was given a new one.
    """

    _auto_class = "AutoConfig"
    # Auto class -> "module.Class". Written whole on every save, so that one head's checkpoint opens as any other.
    auto_classes: ClassVar[dict[str, str]] = {}

    def __init__(
        self, knowfuse_format_version: int = FORMAT_VERSION, pretrained_mlm_head: bool = True, **kwargs: Any
    ) -> None:
        if knowfuse_format_version > FORMAT_VERSION:
            raise ValueError(
                f"the checkpoint has format version {knowfuse_format_version}, and this knowfuse reads up to "
                f"{FORMAT_VERSION}; upgrade knowfuse"
            )
        super().__init__(**kwargs)
        self.knowfuse_format_version = knowfuse_format_version
        self.pretrained_mlm_head = pretrained_mlm_head
        self.auto_map = dict(self.auto_classes)


class KnowfusePreTrainedModel(BertPreTrainedModel):
    """Saves its code beside its weights, and takes part in `Trainer`'s averaging over a whole step."""

    _auto_class = "AutoModel"
    accepts_loss_kwargs = True
    # A method whose knowledge is not all in BERT's own weights names its subclass of `BertModel` here.
    encoder_class: ClassVar[Any] = BertModel

    def post_init(self) -> None:
        # The stock heads build a stock encoder, and then call this.
        if type(self.bert) is not self.encoder_class:
            self.bert: Any = self.encoder_class(self.config, add_pooling_layer=self.bert.pooler is not None)
        super().post_init()

    @classmethod
    def from_pretrained(cls, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """Raises where the stock method warns, and hands out random weights in place of missing ones."""
        model, info = super().from_pretrained(*args, output_loading_info=True, **kwargs)
        refuse_new_encoder_weights(model, info)
        if info["missing_keys"] and model.config.architectures == [cls.__name__]:
            raise ValueError(f"the checkpoint is incomplete: it lacks {min(info['missing_keys'])}")
        return (model, info) if output_loading_info else model

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        # transformers 5 would write a backbone's old "gamma" and "beta" back, which `Trainer` skips when it resumes.
        super().save_pretrained(*args, **{"save_original_format": False, **kwargs})


def refuse_new_encoder_weights(model: Any, info: dict[str, Any]) -> None:
    """`info` is what `output_loading_info` gives. A new head or pooler is as it should be."""
    # transformers 4 lists a mismatch by its name, and 5 with its shapes.
    new = [*info["missing_keys"], *(key if isinstance(key, str) else key[0] for key in info["mismatched_keys"])]
    if lacking := sorted(key for key in new if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key):
        raise ValueError(f"not a whole encoder: {len(lacking)} weights are missing or do not fit, such as {lacking[0]}")


def share_of_step(loss: torch.Tensor, labels: Any, num_items_in_batch: Any) -> torch.Tensor:
    """Turn a batch's mean loss into its share of the mean over all batches and processes of a step."""
    if num_items_in_batch is None:
        return loss
    count = labels.ne(-100).sum()
    # The mean over no labels is NaN, and would spoil the step's logged loss.
    return torch.where(count > 0, loss, 0.0) * count / torch.as_tensor(num_items_in_batch).clamp(min=1).squeeze()


def zero_loss_for(parameters: Iterable[torch.Tensor]) -> torch.Tensor:
    """Zero, computed from `parameters`: training on several processes stalls on any that get no gradient."""
    return torch.stack([parameter.flatten()[:1].sum() for parameter in parameters]).sum() * 0
