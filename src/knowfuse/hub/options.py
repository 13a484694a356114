from __future__ import annotations

from dataclasses import dataclass

from ..settings import setting


@dataclass
class PublishOptions:
    """What goes up, and who sees it."""

    public: bool = setting(False, "Let everyone see it. Without this, the repository is private.")
    without_text: bool = setting(
        False, "Leave out the names of a graph's entities and relations, and not of its groups."
    )
    license: str | None = setting(None, "The model's licence, as the Hub names it, such as apache-2.0.")
    knowledge_license: str | None = setting(None, "The knowledge's licence, in place of the one given for infusion.")
    comparison: str | None = setting(None, "The folder that `knowfuse compare` wrote, for the card.")
    commit_message: str = setting("Publish with knowfuse", "The commit's title.")
