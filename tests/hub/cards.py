"""Reading cards as the Hub and its visitors do."""

from huggingface_hub import ModelCard
from markdown_it import MarkdownIt


def tokens_of(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


def snippet_of(card):
    (snippet,) = (each.content for each in tokens_of(ModelCard(card).text) if each.info == "python")
    return snippet


def shown_texts(card):
    """Each paragraph, heading and cell, as it is displayed."""
    blocks = [block.children for block in tokens_of(ModelCard(card).text) if block.children]
    return ["".join(part.content for part in parts) for parts in blocks]


def results_of(card):
    return {each.metric_name: each.metric_value for each in ModelCard(card).data.eval_results or ()}
