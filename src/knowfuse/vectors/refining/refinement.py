from __future__ import annotations

from typing import Any

import numpy as np

from ..constraints import Constraints
from ..descent import seeded
from ..options import RefineOptions
from ..pairs import Pairs
from ..reports import made
from ..scores.held_out import WordProbe
from ..scores.test_sets import TestSets
from ..table import Vectors
from .attract_repel import AttractRepel
from .counter_fitting import CounterFitting
from .explicit import ExplicitRetrofitting
from .refiner import Refiner
from .retrofitting import Retrofitting
from .skip_gram import SkipGram

REFINERS: dict[str, type[Refiner]] = {
    "retrofitting": Retrofitting,
    "skip_gram": SkipGram,
    "counter_fitting": CounterFitting,
    "attract_repel": AttractRepel,
    "explicit_retrofitting": ExplicitRetrofitting,
}


def refine(vectors: Any, constraints: Any, tests: TestSets | None = None, **options: Any) -> Vectors:
    """New vectors for the same words. `options` are the fields of `RefineOptions`.

    Example:
        >>> refined = refine("glove.txt", Constraints.load(synonyms="synonyms.txt"), method="retrofitting")
        >>> refined.report["scores"], refined.save("refined.txt")
    """
    settings = RefineOptions(**options)
    refiner = REFINERS[settings.method]
    settings = settings.with_defaults(refiner.defaults)
    given, constraints = Vectors.load(vectors), Constraints.of(constraints)
    probe = WordProbe(given, constraints, refiner.kinds, tests, settings)

    def fitted(pairs: Pairs) -> np.ndarray:
        with seeded(settings.seed):
            return refiner(given.matrix, pairs, settings).refined()

    # A user's every pair counts, so the vectors that are kept come from a second fit, on all of them.
    held_out = probe.held_out_scores(fitted(probe.trained), given.matrix) if len(probe.held.words()) else []
    refined = made(
        given.keys, fitted(probe.usable), settings, inputs=[given], graphs=constraints.graphs, knowledge=probe.summary()
    )
    refined.report["scores"] = probe.tests.scores(refined, given, probe.usable) + held_out
    return refined
