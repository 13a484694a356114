"""What a model has read, in words."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch

from .entity_questions import QUESTION_MARKS, is_asked, wordings_of
from .entity_reading import Use

LEAST_SCORE = 0.01


class TellsItsKnowledge:
    """For a model whose `bert` takes `output_knowledge`."""

    bert: Any

    def knowledge_used(self, tokenizer: Any, text: str, pair: str | None = None) -> list[dict[str, Any]]:
        """The entities and facts that each mechanism read for each mention, the weightiest first.

        Example:
            >>> model.knowledge_used(tokenizer, "Take aspirin.")[0]["fact"]
            {'head': 'aspirin', 'relation': 'treats', 'tail': 'headache'}
        """
        tuned = getattr(self.bert.config, "knowfuse_task", {}).get("max_length")
        encoded, uses = self._read(tokenizer, _text(text), pair, truncation=True, max_length=tuned or self._longest)
        # Entries of a memory may be of one entity.
        weights: dict[Any, float] = defaultdict(float)
        for use in uses:
            weights[use._replace(weight=0.0)] += use.weight
        described = []
        for use, weight in sorted(weights.items(), key=lambda item: (item[0].start, item[0].mechanism, -item[1])):
            start, end = encoded.token_to_chars(use.start)[0], encoded.token_to_chars(use.end - 1)[1]
            mentioned_in = pair if pair and encoded.token_to_sequence(use.start) else text
            described.append(
                {
                    "mention": mentioned_in[start:end],
                    "start": start,
                    "end": end,
                    "mechanism": use.mechanism,
                    "entity": tokenizer.entity(use.entity),
                    "description": tokenizer.tables["descriptions"][use.entity],
                    "fact": None if use.fact is None else tokenizer.fact(use.fact),
                    "weight": weight,
                }
            )
        return described

    def answer(self, tokenizer: Any, question: str, top_k: int = 5) -> list[dict[str, Any]]:
        """The entities that the fact memory puts at the question's `[MASK]`, or after its question mark.

        The mask's clause must be one of `wordings`, with a name as its head. An answer has that `head` and `relation`,
        and as its `score` the memory's weight on them. If it more likely has no such fact, there are no answers.

        Example:
            >>> model.answer(tokenizer, "aspirin treats [MASK].")
            [{'id': 'headache', 'name': 'headache', 'head': 'aspirin', 'relation': 'treats', 'score': 0.99}]
        """
        if "fact_memory" not in self.bert.config.mechanisms:
            raise ValueError("only a model with the mechanism fact_memory answers questions")
        if (masks := _text(question).count(tokenizer.mask_token)) > 1:
            raise ValueError(f"the question has {masks} masks; ask for one entity, with one {tokenizer.mask_token}")
        if not masks and question.rstrip().endswith(QUESTION_MARKS):
            question = f"{question} {tokenizer.mask_token}"
        _, uses = self._read(tokenizer, question)
        _, relations, tails = tokenizer.tables["facts"]
        weights, facts = defaultdict[Any, float](float), defaultdict[Any, dict[Any, None]](dict)
        for use in (each for each in uses if each.mechanism == "fact_memory"):
            weights[key := (use.entity, relations[use.fact])] += use.weight
            facts[key][use.fact] = None
        if sum(weights.values()) < 0.5:
            return []
        asked = [key for key in weights if weights[key] >= LEAST_SCORE and self._asks_for(tokenizer, question, *key)]
        likeliest = sorted(asked, key=weights.__getitem__, reverse=True)
        ranked = [(fact, weights[key]) for key in likeliest for fact in facts[key]]
        return [
            {**tokenizer.entity(tails[fact]), **_asked(tokenizer.fact(fact)), "score": score}
            for fact, score in ranked[:top_k]
        ]

    def wordings(self, tokenizer: Any, relation: str) -> list[str]:
        """The ways to ask for this relation, such as `"{head} treats {tail}."`."""
        return wordings_of(relation, tokenizer.type_names, self.bert.config.templates)

    def _asks_for(self, tokenizer: Any, question: str, head: int, relation: int) -> bool:
        wordings = self.wordings(tokenizer, tokenizer.tables["relations"][relation])
        return any(
            is_asked(question[: mention["start"]], question[mention["end"] :], tokenizer.mask_token, wordings)
            for mention in tokenizer.find_entities(question)
            if tokenizer.entity(head) in mention["entities"]
        )

    @property
    def _longest(self) -> int:
        return self.bert.config.max_position_embeddings

    @torch.no_grad()
    def _read(self, tokenizer: Any, *texts: str | None, **settings: Any) -> tuple[Any, list[Use]]:
        encoded = tokenizer(*texts, return_tensors="pt", verbose=False, **settings)
        if (length := encoded["input_ids"].shape[1]) > self._longest:
            raise ValueError(f"the text has {length} tokens, and the model takes {self._longest}")
        return encoded, self.bert(**encoded.to(self.bert.device), output_knowledge=True, return_dict=True).knowledge


def _text(given: str) -> str:
    if not isinstance(given, str):
        raise TypeError(f"expected one text, and got a {type(given).__name__}")
    return given


def _asked(fact: dict[str, str]) -> dict[str, str]:
    return {"head": fact["head"], "relation": fact["relation"]}
