from types import SimpleNamespace

import pytest

from tests.modeling.families import EACH_MECHANISM, FAMILIES, TEXTS
from tests.samples import stir


@pytest.fixture(
    scope="module", params=[*FAMILIES, *(pytest.param(name, marks=pytest.mark.long) for name in EACH_MECHANISM)]
)
def run(request, tiny_bert, tmp_path_factory):
    family, folder = (FAMILIES | EACH_MECHANISM)[request.param], tmp_path_factory.mktemp("checkpoint")
    trainer = family.trainer(tiny_bert, folder)
    trainer.infuse()
    if family.method == "adapter_fusion":
        stir(trainer.backbone.model).save_pretrained(folder)
    inputs = trainer.processing_class(TEXTS, padding=True, return_tensors="pt")
    states = trainer.backbone.model.eval()(**inputs).last_hidden_state.detach()
    return SimpleNamespace(
        name=request.param, family=family, folder=folder, trainer=trainer, inputs=inputs, states=states
    )
