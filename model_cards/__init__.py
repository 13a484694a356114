"""Installed as `knowfuse.model_cards`, for the template and the methods' wording. The cards here are not installed."""
