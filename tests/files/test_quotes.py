"""Two lone quotes never join rows, and a ditto mark is never a name."""

from pathlib import Path

import pytest

from knowfuse import Graph, InputError, Lexicon
from tests.commands.running import refusal

CASES = Path(__file__).parents[1] / "cases" / "quotes"


def test_ditto_marks_in_two_rows_are_refused_with_their_lines(capfd):
    assert "line 3: a quoted cell holds several rows, down to line 4" in refusal(capfd, "inspect", CASES / "ditto.csv")


@pytest.mark.parametrize(
    "rows",
    [
        '",treats,fever\n",treats,gout',
        'ibuprofen,treats,"\nnaproxen,treats,"',
        'ibuprofen, ", fever\nrest, helps, flu\nnaproxen, ", gout',
        'nail,"is,long\nbolt,is 2",thick',
        'ibuprofen,"""",fever',
        "ibuprofen,〃,fever",
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_wherever_they_stand_no_triple_is_invented(tmp_path, rows, delimiter):
    text = f"head,relation,tail\naspirin,treats,headache\n{rows}\ncolchicine,treats,gout\n"
    (path := tmp_path / "a.csv").write_text(text.replace(",", delimiter), encoding="utf-8")
    if delimiter == "\t" and "nail" in rows:
        assert len(Graph.load(path)) == 4
    else:
        with pytest.raises(InputError, match="line 3: "):
            Graph.load(path)


def test_a_dictionary_may_explain_the_mark_but_not_use_it(tmp_path):
    (path := tmp_path / "a.tsv").write_text('term\tdefinition\n"\ta quotation mark\ngout\ta hot toe\n')
    assert [record.entity for record in Lexicon.load(path).records] == ['"', "gout"]
    path.write_text('term\tdefinition\ngout\ta hot toe\npodagra\t"\n')
    with pytest.raises(InputError, match="line 3: a cell holds only the ditto mark"):
        Lexicon.load(path)
