"""One folder per infusion method, and what they share. A new method is its folder and a line in `METHODS`."""

from ..errors import InputError
from .adapter_fusion import AdapterFusionTrainer
from .entities import EntitiesTrainer
from .long_answer import LongAnswerTrainer
from .objectives import ObjectivesTrainer
from .structure import StructureTrainer
from .trainer import InfusionTrainer

METHODS: dict[str, type[InfusionTrainer]] = {
    "long_answer": LongAnswerTrainer,
    "adapter_fusion": AdapterFusionTrainer,
    "structure": StructureTrainer,
    "objectives": ObjectivesTrainer,
    "entities": EntitiesTrainer,
}


def trainer_for(method: str) -> type[InfusionTrainer]:
    if method not in METHODS:
        raise InputError(f"--method: {method!r} is not one of {', '.join(METHODS)}")
    return METHODS[method]
