"""Vectors trained on a corpus and on constraints together: a model of `bases.py`, with terms of `objectives.py`."""
