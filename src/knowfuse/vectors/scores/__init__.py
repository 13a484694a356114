"""Scores of vectors before and after a method. None of this imports torch."""
