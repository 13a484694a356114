"""The objectives of section 5.2 of Wang et al.'s survey."""

from . import (  # noqa: F401
    definition,
    description_transe,
    entity_link,
    entity_mask,
    entity_replace,
    graph_mlm,
    lexical_relation,
    mlm,
    relation,
    supersense,
    triple_mask,
    triple_plausibility,
    verbalized,
)
