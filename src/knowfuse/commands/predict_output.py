"""Any model's answers, for the terminal or a file."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

from ..knowledge.input_rows import InputRow
from ..knowledge.output_rows import ERROR, JSON_LINES, as_json, joined, writer_for
from ..knowledge.queries import Query
from ..training.output import whole_file
from .answerers import Answer, Answerer, Ranking
from .display import print_table, say

logger = logging.getLogger(__name__)

Answered = Sequence[tuple[InputRow, Query, Answer]]


def print_one(answerer: Answerer, query: Query, answer: Answer) -> None:
    if answerer.flags.json:
        print(as_json({**query, **answer}))
    else:
        say(" | ".join(query.values()))
        _print_answer(answerer, query, answer)


def print_all(answerer: Answerer, answered: Answered) -> None:
    if answerer.flags.json:
        for record in joined([row for row, _, _ in answered], [answer for _, _, answer in answered]):
            print(as_json(record))
    else:
        for row, query, answer in answered:
            cells = (f"{name}: {'' if cell is None else cell}" for name, cell in row.cells.items())
            say(" | ".join([row.place, *cells]))
            _print_answer(answerer, query, answer)
    _warn_of_errors(answered)


def write_all(answerer: Answerer, answered: Answered, path: Path) -> None:
    """JSON Lines has what `--json` prints. The other formats have a column for each part of an answer."""
    answers = [answer for _, _, answer in answered]
    if path.suffix.lower() not in JSON_LINES:
        answers = [answer if ERROR in answer else _as_cells(answerer, answer) for answer in answers]
    with whole_file(path) as partial:
        writer_for(path)(joined([row for row, _, _ in answered], answers), partial)
    say(f"Wrote {len(answers):,} rows to {path}")
    _warn_of_errors(answered)


def _as_cells(answerer: Answerer, answer: Answer) -> dict[str, object]:
    """`entity`, `entity_score` and `entity_id`; then `entity_2`, `entity_2_score` and so on."""
    cells = answerer.cells(answer)
    for title, ranking in answerer.rankings(answer).items():
        # The column is there even if no row has an answer.
        cells.setdefault(title, None)
        for rank, candidate in enumerate(ranking, 1):
            name = title if rank == 1 else f"{title}_{rank}"
            cells[name] = candidate["label"]
            cells |= {f"{name}_{key}": value for key, value in candidate.items() if key != "label"}
    return cells


def _print_answer(answerer: Answerer, query: Query, answer: Answer) -> None:
    if ERROR in answer:
        say(f"  error: {answer[ERROR]}")
        return
    if remark := answerer.remark(query, answer):
        say(remark)
    for title, ranking in answerer.rankings(answer).items():
        if ranking:
            _print_ranking(title, ranking)


def _print_ranking(title: str, ranking: Ranking) -> None:
    keys = dict.fromkeys(key for each in ranking for key in each if each[key] not in (None, ""))
    others = [key for key in keys if key not in ("label", "score")]
    rows = ([each["label"], *(str(each.get(key) or "") for key in others), f"{each['score']:.3f}"] for each in ranking)
    print_table([title, *others, "cosine" if title == "nearest" else "probability"], rows, len(others) + 1)


def _warn_of_errors(answered: Answered) -> None:
    if failed := [(row, answer) for row, _, answer in answered if ERROR in answer]:
        row, answer = failed[0]
        logger.warning(f"{len(failed):,} of {len(answered):,} rows have an error, first {row.place}: {answer[ERROR]}")
