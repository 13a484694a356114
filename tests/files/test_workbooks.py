"""A workbook's cell is read as the sheet shows it."""

import datetime
import zipfile
from pathlib import Path

import pytest

from knowfuse import Lexicon
from knowfuse.knowledge.readers.number_formats import shown_date, shown_number
from tests.commands.running import json_output

CASES = Path(__file__).parents[1] / "cases" / "workbook"
CODES = ["007", "250.10", "250.1", "2-Sep", "5%", "TRUE", "007x"]


@pytest.mark.parametrize("name", ["codes.xlsx", "codes.xls"])
def test_codes_keep_their_zeros(name):
    assert [record.entity for record in Lexicon.load(CASES / name).records] == CODES


def test_codes_that_differ_in_a_zero_are_two_entities(capsys):
    found = json_output(capsys, "inspect", CASES / "icd9.xlsx")
    assert found["entities"] == 8
    assert [each["head"] for each in found["examples"]] == ["038", "038.0", "250.1", "250.10"]


def test_a_cell_may_have_two_lines(capsys):
    texts = [each["text"] for each in json_output(capsys, "inspect", CASES / "line_break.xlsx")["examples"]]
    assert texts == ["A pause in breathing. See also snoring.", "A hot toe."]


def open_cell(text, value=None, more=""):
    kind = f'office:value-type="float" office:value="{value}"' if value else 'office:value-type="string"'
    return f"<table:table-cell {kind} {more}><text:p>{text}</text:p></table:table-cell>"


def test_an_open_document_gives_its_codes_and_its_merged_cells(tmp_path):
    rows = [
        open_cell("term") + open_cell("definition"),
        open_cell("007", 7, 'table:number-rows-spanned="2"') + open_cell("a code"),
        "<table:covered-table-cell/>" + open_cell("a spy"),
        open_cell("third") + open_cell("0.33", 0.3333),
        open_cell("mile") + open_cell("1,609", 1609),
    ]
    empty = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    table = empty + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    prefixes = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Codes">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    found = [(record.entity, record.text) for record in Lexicon.load(path).records]
    assert found == [("007", "a code"), ("007", "a spy"), ("third", "0.3333"), ("mile", "1609")]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7.0, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (-2.5, "@", "-2.5"),
        (1200, "0", "1200"),
        (0, "0.0", "0.0"),
        (0.456, "0.00", "0.456"),
        (0.4, "0", "0.4"),
        (2.5, "0.##", "2.5"),
        (1234567.5, "#,##0.00", "1234567.50"),
        (0.125, "0.0%", "12.5%"),
        (12345, "000-00-0000", "000-01-2345"),
        (118, '"HP:"0000000', "HP:0000118"),
        (5, '0.0" mg"', "5.0 mg"),
        (5, 'General" mg"', "5 mg"),
        (-3, "0.0", "-3.0"),
        (-3, r"0.00_);[Red]\(0.00\)", "-3.00"),
        (3, "[$€-407] 0.00", "€ 3.00"),
        (1.5, "# ?/?", "1.5"),
        (100000, "0.00E+00", "100000"),
    ],
)
def test_a_number_gets_its_formats_zeros_and_units_and_loses_no_digit(value, number_format, shown):
    assert shown_number(value, number_format) == shown


@pytest.mark.parametrize(
    ("number_format", "shown"), [("mmm-yy", "Sep-24"), ('m"月"d"日"', "9月2日"), ("mm-dd-yy", None), ("d h:mm", None)]
)
def test_a_date_gains_no_part_that_the_sheet_hides(number_format, shown):
    assert shown_date(datetime.date(2024, 9, 2), number_format) == shown
