from tests.samples import CUES, FILLERS, SIGNS

# Each is one token of the tiny BERT. Facts between them follow no rule, so a model knows only those that it has seen.
WORDS = [*FILLERS, *SIGNS.values(), *(cue for cues in CUES.values() for cue in cues)]
