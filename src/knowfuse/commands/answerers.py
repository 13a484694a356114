"""What each kind of infused model is asked, and how its answers read. Its code is imported only once it is needed."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from tqdm.auto import tqdm

from ..errors import InputError
from ..knowledge.input_rows import InputRow
from ..knowledge.options import FileOptions
from ..knowledge.output_rows import ERROR
from ..knowledge.queries import Form, Query, read_queries
from .parsing import values_for

# As `--json` prints it. That for a bad row has only an error.
Answer = dict[str, Any]
# From the best down. Each candidate has a label and a score, and may have more, such as an id.
Ranking = list[dict[str, Any]]


def queries_in(flags: argparse.Namespace, forms: Sequence[Form]) -> Iterator[tuple[InputRow, Query]]:
    return read_queries(flags.input_file, forms, FileOptions(**values_for(FileOptions, flags)), flags.text_column)


class Answerer:
    """`forms` are the sets of flags, or of columns, that make a question. `needs` says so in words."""

    forms: Sequence[Form]
    needs: str

    def __init__(self, flags: argparse.Namespace) -> None:
        self.flags = flags

    def answer(self, query: Query) -> Answer:
        """Raises `InputError` for a question that this model cannot take."""
        raise NotImplementedError

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        """By their titles."""
        raise NotImplementedError

    def cells(self, answer: Answer) -> dict[str, object]:
        """What else a table shows of an answer."""
        return {}

    def remark(self, query: Query, answer: Answer) -> str:
        """The same for the terminal."""
        return ""

    def answer_all(self, queries: Sequence[Query]) -> Iterator[Answer | InputError]:
        for query in queries:
            try:
                yield self.answer(query)
            except InputError as error:
                yield error

    def of_flags(self) -> tuple[Query, Answer]:
        given = {**vars(self.flags), "text": self.flags.text or self.flags.question}
        if not (form := next((form for form in self.forms if all(map(given.get, form))), None)):
            raise InputError(f"{self.flags.checkpoint}: this model needs {self.needs}")
        query = {field: given[field] for field in (*form, "phrase") if given[field]}
        (answer,) = self.answer_all([query])
        if isinstance(answer, InputError):
            raise answer
        return query, answer

    def of_file(self) -> Iterator[tuple[InputRow, Query, Answer]]:
        asked = list(queries_in(self.flags, self.forms))
        answers = self.answer_all([query for row, query in asked if not row.error])
        for row, query in tqdm(asked, desc="Predicting", delay=2, leave=False):
            answer = InputError(row.error) if row.error else next(answers)
            yield row, query, {ERROR: str(answer)} if isinstance(answer, InputError) else answer


class LongAnswers(Answerer):
    def __init__(self, flags: argparse.Namespace) -> None:
        from ..methods.long_answer.prediction import Predictor

        super().__init__(flags)
        self.predictor = Predictor(flags.checkpoint)
        self.forms = [self.predictor.needs]
        self.needs = " and ".join(f"--{name}" for name in self.predictor.needs)

    def answer_all(self, queries: Sequence[Query]) -> Iterator[Answer | InputError]:
        candidates = {name: getattr(self.flags, name) for name in ("senses", "entities", "categories")}
        return self.predictor.rank(queries, self.flags.top_k, **candidates)

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        return answer


class Tails(Answerer):
    forms = (("head", "relation"),)
    needs = "--head and --relation; for --question, fine-tune it"

    def __init__(self, flags: argparse.Namespace) -> None:
        from ..methods.adapter_fusion.prediction import TailRanker

        super().__init__(flags)
        self.ranker = TailRanker(flags.checkpoint)

    def answer(self, query: Query) -> Answer:
        return {"tails": self.ranker.rank(query["head"], query["relation"], self.flags.top_k)}

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        tails = [{**tail, "adapter": group} for group, ranked in answer["tails"].items() for tail in ranked]
        return {"tail": sorted(tails, key=lambda tail: -tail["score"])[: self.flags.top_k]}


class Masks(Answerer):
    forms: Sequence[Form] = (("text",),)
    needs = "--text with a [MASK]; for a task, fine-tune it"

    def __init__(self, flags: argparse.Namespace) -> None:
        from ..methods.filling import MaskFiller

        super().__init__(flags)
        self.filler = MaskFiller(flags.checkpoint)

    def answer(self, query: Query) -> Answer:
        return {"masks": self.filler.fill(query["text"], self.flags.top_k)}

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        return {f"mask{number}": ranked for number, ranked in enumerate(answer["masks"], 1)}


class Characters(Masks):
    forms = (("text",), ("character",))
    needs = "--character, or --text with a [MASK]"

    def __init__(self, flags: argparse.Namespace) -> None:
        from ..methods.structure.prediction import CharacterDescriber

        super().__init__(flags)
        self.describer = CharacterDescriber(flags.checkpoint)

    def answer(self, query: Query) -> Answer:
        """A line of a .txt file is a text, and may be one character."""
        if len(query.get("text", "")) > 1:
            return super().answer(query)
        return self.describer.describe(query.get("text") or query["character"], self.flags.top_k)

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        if "masks" in answer:
            return super().rankings(answer)
        return {"nearest": [{**each, "parts": " ".join(each["parts"])} for each in answer["nearest"]]}

    def cells(self, answer: Answer) -> dict[str, object]:
        return {} if "masks" in answer else {"parts": " ".join(answer["parts"]), "embedding": answer["embedding"]}

    def remark(self, query: Query, answer: Answer) -> str:
        return "" if "masks" in answer else f"  = {' '.join(answer['parts'])} ({answer['embedding']} embedding)"


class Facts(Answerer):
    forms = (("text",), ("head", "relation"))
    needs = "--text with a [MASK], or --head and --relation"

    def __init__(self, flags: argparse.Namespace) -> None:
        from ..methods.entities.prediction import FactAnswerer

        super().__init__(flags)
        self.facts = FactAnswerer(flags.checkpoint)

    def answer(self, query: Query) -> Answer:
        if "text" in query:
            return {"answers": self.facts.answer(query["text"], self.flags.top_k)}
        text = self.facts.question(query["head"], query["relation"])
        return {"text": text, "answers": self.facts.answer(text, self.flags.top_k)}

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        renamed = ({"label" if key == "name" else key: each[key] for key in each} for each in answer["answers"])
        return {"answer": list(renamed)}

    def remark(self, query: Query, answer: Answer) -> str:
        return "" if answer["answers"] else self.facts.why_none(query.get("text") or answer["text"])
