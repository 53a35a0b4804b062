import csv
import hashlib
import io
import re
import subprocess
import sys
import threading
import warnings
import zipfile
from dataclasses import replace
from datetime import timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, bundled

from nnlab import InputError, catalogue, limits, read_table
from nnlab.reading import parsing
from nnlab.reading.cells import DATE
from nnlab.reading.frame import load_table

pytestmark = pytest.mark.filterwarnings("ignore:table")
CASES = ROOT / "tests/cases"
CLEAN = "Größe,count,kind\n1.5,10,a\n-2.25,2000,b\n3,30,a\n"
EXPECTED = {"Größe": [1.5, -2.25, 3], "count": [10, 2000, 30], "kind": ["a", "b", "a"]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [list(EXPECTED), *map(list, zip(*EXPECTED.values(), strict=True))]
SAME = {
    "semicolons and decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " , "),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "sep line": "sep=;\n" + GERMAN,
    "title": "My measurements\n" + CLEAN,
    "padded title": "My measurements,,\n,,\n" + CLEAN,
    "title with commas": "Sizes, counts, kinds\nTaken in May, 2020\n" + GERMAN,
    "title as wide as the table": "Sizes, counts, kinds\n\n" + CLEAN,
    "export notes": "Exported:,2024-01-01\n# by the lab\n" + CLEAN,
    "units row": CLEAN.replace("kind\n", "kind\ncm,(n),\n"),
    "units in cells": CLEAN.replace("1.5", "1.5 cm").replace("2.25", "2.25 cm"),
    "empty rows and columns": "\n" + "".join(f",{line},,\n,,,,,\n   \n" for line in CLEAN.splitlines()),
    "total": CLEAN + "Total,2040,\n",
    "mean and SD": CLEAN + "0.75,680,Class average\n2.70,1143,SD\n",
    "minimum and maximum": CLEAN + "-2.25,10,Min\n3,2000,Max\n",
    "total with a remark": CLEAN + "2.25,2040,Total (n=3)\n",
    "subtotals": CLEAN.replace("3,30,a", "Subtotal,2010,\n3,30,a\nSubtotal,30,"),
    "title with one comma": "Survey 2020, class B\n" + CLEAN,
    "notes in two cells": "Teacher,Ms Lee,\nClass,7B,\n,,\n" + CLEAN,
    "units in words": CLEAN.replace("kind\n", "kind\nin cm,mA,\n"),
    "units and a word over the text": CLEAN.replace("kind\n", "kind\ncm,kg,letter\n"),
    "dashes for units": CLEAN.replace("kind\n", "kind\n-,-,-\n"),
    "a Markdown fence": f"```csv\n{CLEAN}```\n",
    "comments": CLEAN.replace("3,30", "# second day\n3,30"),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "footnote": CLEAN + "\nSource: our own data\n",
    "joined files": CLEAN.replace("3,30", "Größe,count,kind\n3,30"),
    "thousands": CLEAN.replace("2000", '"2,000"'),
    "German thousands": GERMAN.replace("2000", "2.000"),
    "spaced thousands and a true minus": GERMAN.replace("2000", "2\u202f000").replace("-", "−"),
    "a currency in the row of units": CLEAN.replace("kind\n", "kind\n$,kg,\n"),
    "Excel's accounting": CLEAN.replace("-2.25", " $(2.25)").replace("1.5", " $  1.50 "),
    "accounting": CLEAN.replace("-2.25", "($2.25)"),
}


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    assert read(tmp_path, content).to_dict("list") == EXPECTED


@pytest.mark.parametrize("name", ["body", "spambase", "us_mortality"])
def test_bundled_tables_read_as_pandas_reads_them(name):
    pd.testing.assert_frame_equal(read_table(catalogue.locate(name)), bundled(name))


def test_xlsx_with_a_cover_sheet_a_title_and_an_offset(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("data")
    for row in [[], ["Title"], [], *ROWS]:
        sheet.append([None, *row])
    book.save(tmp_path / "table.xlsx")
    assert read_table(tmp_path / "table.xlsx").to_dict("list") == EXPECTED
    sheet["C6"] = "many"
    book.save(tmp_path / "table.xlsx")
    with pytest.raises(InputError, match="line 6, column 'count': 'many'"):
        read_table(tmp_path / "table.xlsx")


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), value in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, value)
    book.save(tmp_path / "table.xls")
    assert read_table(tmp_path / "table.xls").to_dict("list") == EXPECTED


def test_one_cell_of_text_does_not_turn_a_workbooks_numbers_into_thousands(tmp_path):
    pd.DataFrame({"a": [1.234, 2.345, "1,5"], "b": 1}).to_excel(tmp_path / "table.xlsx", index=False)
    with pytest.raises(InputError, match=r"'1,5'.*one decimal mark"):
        read_table(tmp_path / "table.xlsx")


def test_last_rows_with_only_a_name_are_rows(tmp_path):
    assert len(read(tmp_path, "name,x,z\nAnn Lee,1,2\nBob Roe,,\nCy van Young,,\n")) == 3


def test_three_decimals_in_a_workbook_are_decimals(tmp_path):
    pd.DataFrame({"a": [1.234, 2.345], "b": ["1,5", "2,5"]}).to_excel(tmp_path / "table.xlsx", index=False)
    assert read_table(tmp_path / "table.xlsx").to_dict("list") == {"a": [1.234, 2.345], "b": [1.5, 2.5]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Rate\n0.5\n0.75\n", {"Rate": [0.5, 0.75]}),
        ("Rate\n0,5\n0,75\n", {"Rate": [0.5, 0.75]}),
        ('"","x"\n"1",5\n"2",6\n', {"Unnamed: 0": [1, 2], "x": [5, 6]}),
        (
            '"x" "y"\n"1" 5 7\n"2" 6 8\n"3" 1 1\n"4" 2 2\n"5" 3 3\n',
            {"Unnamed: 0": [1, 2, 3, 4, 5], "x": [5, 6, 1, 2, 3], "y": [7, 8, 1, 2, 3]},
        ),
        ("land,2020,2021\na,1,2\nb,3,4\n", {"land": ["a", "b"], "2020": [1, 3], "2021": [2, 4]}),
        ("x,2020\n1,5\n2,6\n", {"x": [1, 2], "2020": [5, 6]}),
        ("a,b\nyes,no\nno,no\n", {"a": ["yes", "no"], "b": ["no", "no"]}),
        ("x,test\n1,+\n2,-\n", {"x": [1, 2], "test": ["+", "-"]}),
        ("x,pain\n1,None\n2,Mild\n", {"x": [1, 2], "pain": ["None", "Mild"]}),
        ("x,share\n1,12.5%\n2,3%\n", {"x": [1, 2], "share": [0.125, 0.03]}),
        ("x,y\n1.234,1\n2.345,2\n", {"x": [1.234, 2.345], "y": [1, 2]}),
        ("x;y\n1,234;0,5\n2,345;2\n", {"x": [1.234, 2.345], "y": [0.5, 2]}),
        ('x,note\n1,"two\nlines"\n2,"a, b"\n', {"x": [1, 2], "note": ["two lines", "a, b"]}),
        ("x,day\n1,01.02.2024\n2,02.02.2024\n", {"x": [1, 2], "day": ["01.02.2024", "02.02.2024"]}),
        ("x,y\n16,6\n17,7\n18,8\n51,21\n", {"x": [16, 17, 18], "y": [6, 7, 8]}),
        ("x,y\n0,0\n1,2\n2,4\n3,6\n", {"x": [0, 1, 2, 3], "y": [0, 2, 4, 6]}),
        ("mark,x\ngood,1\npoor,0\naverage,2\n", {"mark": ["good", "poor", "average"], "x": [1, 0, 2]}),
        ("who,x\nAnn,1\nBob,5\nMax,5\n", {"who": ["Ann", "Bob", "Max"], "x": [1, 5, 5]}),
        ("sex,n\nF,1\nTotal,3\nF,2\nTotal,5\n", {"sex": ["F", "Total"] * 2, "n": [1, 3, 2, 5]}),
        ("a,b\nF,p;q\nM,r;q\nF,q;s\nM,p;s\n", {"a": ["F", "M"] * 2, "b": ["p;q", "r;q", "q;s", "p;s"]}),
        (
            'x,y,z\n1,2,"Good.\nShort, clear, fun"\n3,4,ok\n',
            {"x": [1, 3], "y": [2, 4], "z": ["Good. Short, clear, fun", "ok"]},
        ),
        (
            "id,400,450,500\na,.1,.2,.3\nb,.4,.5,.6\n",
            {"id": ["a", "b"], "400": [0.1, 0.4], "450": [0.2, 0.5], "500": [0.3, 0.6]},
        ),
        ("0,1,2\n.1,.2,.3\n.4,.5,.6\n", {"0": [0.1, 0.4], "1": [0.2, 0.5], "2": [0.3, 0.6]}),
        ("x\ty\n101.500 €\t0,5\n202.750 €\t2\n", {"x": [101500, 202750], "y": [0.5, 2]}),
        ("x\ty\n$3.459\t1\n$3.519\t2\n", {"x": [3.459, 3.519], "y": [1, 2]}),
        ("x,y\n€1.459,1\n€1.519,2\n", {"x": [1.459, 1.519], "y": [1, 2]}),
        ("x,fee\n1, $12.50 \n2, $-   \n", {"x": [1, 2], "fee": [12.5, 0]}),
        ("x;fee\n1; 12,50 € \n2; -   € \n", {"x": [1, 2], "fee": [12.5, 0]}),
        ("x,fee\n1, 12.50 \n2, -   \n3, (4.00)\n", {"x": [1, 2, 3], "fee": [12.5, 0, -4]}),
        ("x,ion\n1,Na\n2,K\n3,Ca\n", {"x": [1, 2, 3], "ion": ["Na", "K", "Ca"]}),
        ("x,ion\n1,Na\n2,Na\n", {"x": [1, 2], "ion": ["Na", "Na"]}),
        ("x,party\n1,Lab\n2,Con\n3,Nat\n", {"x": [1, 2, 3], "party": ["Lab", "Con", "Nat"]}),
        ("Na,K\n140,4\n138,5\n", {"Na": [140, 138], "K": [4, 5]}),
        ("x,<b>\n1,<td>\n2,a\n", {"x": [1, 2], "<b>": ["<td>", "a"]}),
        ("x,age\n1,1 year\n2,2 years\n", {"x": [1, 2], "age": [1, 2]}),
        ("x,tags\n1,a;b\n2,c;d\n3,e;f\n4,g;h\n", {"x": [1, 2, 3, 4], "tags": ["a;b", "c;d", "e;f", "g;h"]}),
    ],
)
def test_awkward_but_clear_files(tmp_path, content, expected):
    assert read(tmp_path, content).to_dict("list") == expected


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "null", "#N/A", "?", "-", "."])
@pytest.mark.parametrize("line", [1, 3])
def test_spellings_of_a_missing_value(tmp_path, spelling, line):
    lines = ["x,y,kind", "1,2,a", "3,4,b", "5,6,a"]
    lines[line] = f"7,{spelling},{spelling}"
    table = read(tmp_path, "\n".join(lines))
    assert table.isna().sum().tolist() == [0, 1, 1] and table.y.dtype == float


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,y\n"1,234",1\n"2,345",2\n', "line 2, column 'x': '1,234' could have a decimal mark or a thousands"),
        ("x;y\n1.234;1\n987;2\n", "'1.234' could have a decimal mark or a thousands"),
        ("x;y\n1,5;1\n2.5;2\n3,5;3\n", "line 3, column 'x': '2.5'.*one decimal mark"),
        ("x,y\n1,1\n\n2,tall\n3,3\n", "line 4, column 'y': 'tall' is not a number"),
        ("x,y\n1,tall\n2,2\n3,3\n4,4\n", "line 2, column 'y': 'tall' is not a number"),
        ("x,y\n1,1\n2,inf\n3,3\n", "'inf' is not a number"),
        ("x,y\n1,1\n2,1_0\n3,3\n", "'1_0' is not a number"),
        ("x,y\n1,2 m\n2,180 cm\n", "another unit"),
        ("x,y\n1,12%\n2,15\n", "another unit"),
        ("1;0,5\n2;0,7\n3;0,9\n", "line 1: these are values, not a header"),
        ("x,y\n1,2\n1,2,5\n3,4\n", "line 3: 3 cells under a header of 2"),
        ("x,y\n1,1,5\n2,2,5\n3,4,5\n", "3 cells under a header of 2"),
        ('pick,y\n"1,2",1.234\n3,2.512\n', "column 'y': '1.234' could have a decimal mark"),
        ("x\ty\n1.200 €\t1\n950 €\t2\n", "could have a decimal mark"),
        ("x,y\n$5,1\n€6,2\n", "another unit"),
        ("name,age,sex\n\nAnn,old,F\nBob,30,M\nCy,40,M\nDi,22,F\n", "line 3, column 'age': 'old'"),
        ("ann,1990,yes\nbob,1991,no\ncy,1985,no\n", "values, not a header"),
        ("Ann,F,yes\nBob,M,no\nCy,F,yes\n", "values, not a header"),
        ("x,x\n1,2\n", "more than one column is named 'x'"),
        ("size,size2\nleft,right\n1,2\n3,4\n5,6\n", "lines 1 and 2 both look like a header"),
        ('x,y\n1,"a\n2,b\n3,c\n', "line 2: a quotation mark is left open"),
        ('x,y\n1,"a\n2,b\n3,"c\n4,d\n', "line 2: a quotation mark is left open"),
        ('x,y\n1,"\n2,b\n3,"\n4,d\n', "line 2: a quotation mark is left open"),
        ('x,y,z\n1,a,b\n2,5","c\n3,d,e\n', "line 3: a quotation mark is left open"),
        ('x,y\n1,a\n2,"b', "line 3: a quotation mark is left open"),
        ('x,y\n1,"a\n\nb"\nmany,c\n3,d\n4,e\n', "line 5, column 'x': 'many'"),
        ("who,x\nAnn,(lost)\nBob,1\nCy,2\nDi,3\n", "line 2, column 'x'"),
        ("x,y\n1,2,,5\n3,4\n", "line 2: 4 cells under a header of 2"),
        ("text,cm,kg\nname,height,weight\nAnn,1,2\nBob,3,4\nCy,5,6\n", "lines 1 and 2 both look like a header"),
        (b"\xef\xbb\xbfx,y\r\n1,a\r\n2,b\r\n\xe9,c\r\n", "line 4: a character is not UTF-8"),
        ("x\ty\n101.500 €\t1\n202.750 €\t2\n", "'101.500 €' could have a decimal mark"),
        ("x|y\n€ 101.500|1\n€ 202.750|2\n", "could have a decimal mark"),
        ("x,y\n101.500 €,1\n202.750 €,2\n", "could have a decimal mark"),
        ("x,fee,y\n1, 120 ,2\n2, - ,3\n3, 95 ,1\n", "line 3, column 'fee': '-' could be an accountant's zero"),
        ('<?xml version="1.0"?>\n<Workbook></Workbook>', "is a web page or XML"),
        ("MIME-Version: 1.0\nX-Document-Type: Workbook\n", "is a web page or XML"),
        ("", "is empty"),
        ("x,y\n", "header but no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text table"),
        (b"PK\x03\x04 broken", "Cannot read table.csv as a workbook"),
    ],
)
def test_an_ambiguous_or_broken_file_gets_its_cause_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def long_table(cell, separator=","):
    """The odd cell is on line 2,345, which no look at the head, the tail or a sample takes in."""
    rows = [["x", "y", "z"], *([str(n), str(n % 7), str(n % 3)] for n in range(3000))]
    rows[2344][1] = cell
    return "\n".join(map(separator.join, rows))


@pytest.mark.parametrize(
    ("cell", "separator", "message"),
    [
        *((cell, ",", "is not a number") for cell in ["inf", "-Infinity", "1e999", "True", "0x10", "1.2.3"]),
        ("1,5", ",", "4 cells under a header of 3"),
        ('"1', ",", "a quotation mark is left open"),
        ('"1,000"', ",", "could have a decimal mark"),
        ("1.000", ";", "could have a decimal mark"),
    ],
)
def test_one_odd_cell_deep_in_a_file_is_named(tmp_path, cell, separator, message):
    with pytest.raises(InputError, match=f"line 2345.*{message}"):
        read(tmp_path, long_table(cell, separator))


@pytest.mark.parametrize(("cell", "value"), [("1,5", 1.5), ("1.5", 1.5), ("−2", -2), ("nIl", np.nan), (" ? ", np.nan)])
def test_one_unusual_number_deep_in_a_file_is_read(tmp_path, cell, value):
    expected = np.arange(3000.0) % 7
    expected[2343] = value
    np.testing.assert_array_equal(read(tmp_path, long_table(cell, ";")).y, expected)


def test_booleans_that_fill_a_stretch_of_a_column_of_numbers_are_not_numbers(tmp_path):
    """pandas types a wide file a few thousand rows at a time."""
    rows = [",".join([cell] + ["1"] * 299) for cell in ["5"] * 4096 + ["True"] * 10]
    with pytest.raises(InputError, match="line 4098, column 'x0': 'True'"):
        read(tmp_path, "\n".join([",".join(f"x{n}" for n in range(300)), *rows]))


def test_every_digit_of_a_number_is_kept(tmp_path):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)).tolist()
    rows = [f"{value!r},{np.format_float_positional(value)}" for value in values]
    assert read(tmp_path, "\n".join(["x,y", *rows])).to_dict("list") == {"x": values, "y": values}


def test_a_detection_limit_is_refused_however_often_it_comes(tmp_path):
    with pytest.raises(InputError, match=r"line 3, column 'nitrate': '<0.17' is a limit"):
        read_table(CASES / "detection_limit.csv")
    with pytest.raises(InputError, match="line 3, column 'nitrate': 'not detected' is not a number"):
        read(tmp_path, (CASES / "detection_limit.csv").read_text().replace("<0.17", "not detected"))
    assert read(tmp_path, "x,age\n1,<18\n2,18-65\n3,>65\n4,<18\n").age.tolist() == ["<18", "18-65", ">65", "<18"]


def test_a_column_with_a_fault_keeps_its_cells_as_text(shared):
    table = load_table(shared / "data/public/cars93.csv")
    assert list(table.faults) == ["Cylinders"] and "line 58, column 'Cylinders': 'rotary'" in table.faults["Cylinders"]
    assert set(table.frame.Cylinders) == {"3", "4", "5", "6", "8", "rotary"}


def test_a_merged_label_fills_its_rows():
    expected = pd.read_excel(CASES / "merged_labels.xlsx", engine="openpyxl").ffill()
    assert read_table(CASES / "merged_labels.xlsx").to_dict("list") == expected.to_dict("list")


def workbook(tmp_path, rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


def test_a_title_merged_across_the_table_is_no_header(tmp_path):
    assert read_table(workbook(tmp_path, [["Title"], *ROWS], "A1:C1")).to_dict("list") == EXPECTED


def test_a_workbooks_durations_are_seconds_and_its_booleans_booleans(tmp_path):
    rows = [["took", "passed"], [timedelta(minutes=90), True], [timedelta(days=2, seconds=0.5), False]]
    table = load_table(workbook(tmp_path, rows))
    assert table.frame.to_dict("list") == {"took": [5400, 172800.5], "passed": [True, False]}
    assert table.units == {"took": "s"} and table.frame.passed.dtype == bool


def test_a_formula_without_a_stored_value_is_named(tmp_path):
    with pytest.raises(InputError, match="cell B3: a formula has no stored value"):
        read_table(workbook(tmp_path, [["x", "y"], [1, 2], [2, "=A3*2"], [3, 6]]))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("chart_sheet_first.xlsx", "cell B4: a formula has no stored value"),
        ("formulas_stored_as_zero.xlsx", "cell C2: a formula has no stored value"),
        ("web_export.xls", "is a web page"),
    ],
)
def test_a_workbook_that_would_be_misread_gets_its_cause_named(name, message):
    with pytest.raises(InputError, match=message):
        read_table(CASES / name)


@pytest.mark.parametrize(("old", "new"), [(b' fullCalcOnLoad="1"', b""), (b"A2*2</f><v>0", b"A2*2</f><v>2")])
def test_formulas_that_were_calculated_may_give_zero(tmp_path, old, new):
    source = zipfile.ZipFile(io.BytesIO((CASES / "formulas_stored_as_zero.xlsx").read_bytes()))
    with zipfile.ZipFile(tmp_path / "table.xlsx", "w") as copy:
        for member in source.namelist():
            copy.writestr(member, source.read(member).replace(old, new))
    assert read_table(tmp_path / "table.xlsx").iloc[1:, 2].tolist() == [0] * 11


def test_a_workbook_damaged_anywhere_is_read_whole_or_refused(tmp_path):
    raw = workbook(tmp_path, ROWS).read_bytes()
    refusals = []
    for at in range(4, len(raw), 23):
        try:
            assert read(tmp_path, raw[:at] + b"\xff\xff" + raw[at + 2 :]).to_dict("list") == EXPECTED
        except InputError as error:
            refusals.append(str(error))
    assert all("table.csv" in refusal for refusal in refusals) and any("is damaged" in each for each in refusals)


@pytest.mark.parametrize(("first", "other"), [("1.500", "0,472"), ("950", 1), ("1.500 €", 1)])
def test_a_workbooks_text_with_a_point_may_be_thousands(tmp_path, first, other):
    with pytest.raises(InputError, match=r"column 'a'.*could have a decimal mark or a thousands"):
        read_table(workbook(tmp_path, [["a", "b"], [first, other], ["2.750", other]]))


def test_an_accountants_dash_is_zero():
    expected = pd.read_csv(CASES / "accounting_zeros.csv", na_values=" -   ").fillna(0)
    pd.testing.assert_frame_equal(read_table(CASES / "accounting_zeros.csv"), expected)


@pytest.mark.parametrize(
    "rows", ["a,1.5,2 b,-,3 c,2.5,4", "a_,_1.5_,_2 b_,_-_,_3 c_,_2.5_,_4", "a,1.5_,2 b,-___,3 c,2.5_,4"]
)
def test_a_dash_that_is_only_spaced_or_aligned_is_a_gap(tmp_path, rows):
    table = read(tmp_path, "\n".join(["who,x,y", *rows.split()]).replace("_", " "))
    np.testing.assert_array_equal(table.x, [1.5, np.nan, 2.5])


@pytest.mark.parametrize(
    "cells",
    [
        ["01002", "90210", "10001"],
        ["030", "0221", "089"],
        ["01", "02", "03"] * 2,
        ["01002", "90210-1234", "10001"],
        [*map(str, range(10_000, 11_001)), "01002", *map(str, range(20_000, 22_000))],
    ],
    ids=lambda cells: cells[1],
)
def test_codes_with_leading_zeros_stay_as_typed(tmp_path, cells):
    assert read(tmp_path, "code,y\n" + "".join(f"{cell},1\n" for cell in cells)).code.tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        [f"{day:02}" for day in range(1, 32)] * 2,
        [f"{minutes:02}" for minutes in range(5, 60, 5)],
        [f"{row:03}" for row in range(1, 200)],
        ["012.5", "003.0", "110"],
        ["5", "07", "130", "12"],
        ["0", "1", "0", "1"],
    ],
    ids=lambda cells: cells[1],
)
def test_padded_counts_and_measurements_are_numbers(tmp_path, cells):
    assert read(tmp_path, "x,y\n" + "".join(f"{cell},1\n" for cell in cells)).x.tolist() == list(map(float, cells))


def test_only_a_months_own_name_makes_a_date():
    labels = ["Market 1", "Decile 3", "Junior 2", "Mayor 4", "Novice 1", "Separator 12", "Octane 95"]
    dates = ["Mar 1", "March 2020", "Dec. 3, 2021", "Sept 2020", "31-Jan-24", "3 marzo 2020"]
    assert list(filter(DATE.fullmatch, labels + dates)) == dates


def test_a_long_table_reads_the_same_in_any_number_of_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "FEWEST_ROWS_IN_A_PART", 1)
    monkeypatch.setattr(limits, "cores", lambda: 4)
    assert read(tmp_path, CLEAN + "4,40,b\n5,50,a\n").iloc[:3].to_dict("list") == EXPECTED
    np.testing.assert_array_equal(read(tmp_path, long_table("")).y[2342:2345], [4, np.nan, 6])
    with pytest.raises(InputError, match="line 2345, column 'y': 'True'"):
        read(tmp_path, long_table("True"))


def test_true_and_false_are_booleans(tmp_path):
    table = read(tmp_path, "x,a,b,c\n1,TRUE,true,TRUE\n2,FALSE,NA,maybe\n3,TRUE,False,FALSE\n")
    assert table.a.tolist() == [True, False, True] and table.a.dtype == bool
    assert table.b.tolist() == [True, pd.NA, False] and table.c.tolist() == ["TRUE", "maybe", "FALSE"]


def test_rows_with_the_region_na_stay():
    table = read_table(CASES / "region_na.csv")
    assert len(table) == 120 and table.region.isna().sum() == 45


def test_a_surveys_further_header_rows_are_refused_until_they_are_gone(tmp_path):
    lines = (CASES / "survey_headers.csv").read_text().splitlines(keepends=True)
    for further in (lines[1:3], lines[1:2], lines[2:3]):
        with pytest.raises(InputError, match="lines 1 and 2 both look like a header"):
            read(tmp_path, "".join([lines[0], *further, *lines[3:]]))
    assert len(read(tmp_path, "".join([lines[0], *lines[3:]]))) == len(lines) - 3


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Shell,1,380 BP,2,240 Total,3,260 Eni,4,130", "Shell BP Total Eni"),
        ("Shell,1,380 BP,2,240 Total,3,260", "Shell BP Total"),
        ("Total,9,750 Shell,2,380 BP,3,240 Eni,4,130", "Shell BP Eni"),
        ("Shell,0.2,380 BP,0.3,340 Eni,0.4,330 Total,0.29,1050", "Shell BP Eni"),
        ("Shell,33.3,1.4 BP,33.3,1.4 Eni,33.3,1.4 Ampol,0.2,1.4 Total,100.0,5.5", "Shell BP Eni Ampol"),
    ],
)
def test_a_total_goes_only_if_its_arithmetic_holds(tmp_path, rows, kept):
    assert read(tmp_path, "\n".join(["company,a,b", *rows.split()])).company.tolist() == kept.split()


def test_read_table_warns_of_the_lines_that_it_skips_and_of_a_wrong_total(tmp_path):
    with pytest.warns(UserWarning, match=r"table.csv: .* skipped: 1, 7 and 9\.$"):
        read(tmp_path, "Title\n\n" + CLEAN + "Total,2040,\n\nSource: ours\n")
    with pytest.warns(UserWarning, match="Line 4 is labelled as a total, but was kept"):
        read(tmp_path, "who,x\nAnn,1\nBob,2\nTotal,70\n")
    with warnings.catch_warnings(action="error"):
        read(tmp_path, "\n" + CLEAN + ",,\n")


def test_a_roster_is_read_without_numpy(tmp_path):
    code = "import sys, pathlib; from nnlab.reading.grid import read_grid; grid = read_grid(pathlib.Path(sys.argv[1]))"
    code += "; print(grid.rows, grid.lines, 'numpy' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, workbook(tmp_path, [["name"], [], ["007"]])], capture_output=True
    )
    assert done.stdout.decode().strip() == "[['name'], ['007']] [1, 3] False"


def test_decimal_settles_an_ambiguous_file(tmp_path):
    assert [read(tmp_path, "x;y\n1,234;1\n", decimal=mark).x[0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize(
    ("limit", "what"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells"), ("FILE_BYTES", "bytes")]
)
@pytest.mark.parametrize("content", [CLEAN, ("x," * 99 + "y\n") + ("1," * 99 + "2\n") * 99], ids=["just", "far"])
def test_a_file_past_a_limit_is_told_that_limit(tmp_path, monkeypatch, limit, what, content):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=rf"Too many {what}.* the limit of 2\."):
        read(tmp_path, content)


def test_each_stated_limit_is_the_constant_that_it_names():
    rows = re.findall(r"<!-- (\w+) --> \| ([\d,]+)( MB)? \|", (ROOT / "docs/reading.md").read_text("utf-8"))
    stated = {name: int(number.replace(",", "")) * (10**6 if mb else 1) for name, number, mb in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_a_workbook_is_refused_before_it_is_unpacked_or_filled(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "x", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="Too many columns"):
        read_table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10_000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match="Too many unpacked bytes"):
        read_table(tmp_path / "big.xlsx")


@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e12, 1e12), st.integers(-(10**9), 10**9), st.sampled_from(["é", "a b", 'say "x"', "p;q", "p,q"])
        ),
        min_size=1,
        max_size=12,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "A title\r\n", "A title\r\n\r\n"]),
)
def test_whatever_is_written_is_read_back(tmp_path_factory, rows, separator, mark, encoding, title):
    rows = [*rows, (0.5, 1, "last")]  # One value that shows which mark is the decimal one.
    text = io.StringIO()
    cells = [(repr(x).replace(".", mark), n, label) for x, n, label in rows]
    csv.writer(text, delimiter=separator).writerows([("x", "n", "label"), *cells])
    table = read(tmp_path_factory.mktemp("table"), (title + text.getvalue()).encode(encoding))
    assert list(table.itertuples(index=False, name=None)) == rows


@given(st.text('ab1.,;"\n\r\t -#%', max_size=60))
def test_any_text_is_a_table_or_a_clear_refusal(tmp_path_factory, text):
    try:
        table = read(tmp_path_factory.mktemp("text"), text)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert len(table) <= len(text.splitlines())


@pytest.fixture
def course_server(tmp_path, monkeypatch):
    """A stand-in for the course's address, on loopback."""
    (tmp_path / "served").mkdir()
    (tmp_path / "served/mortality.csv").write_text(GERMAN, "utf-8")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    checksum = hashlib.sha256((tmp_path / "served/mortality.csv").read_bytes()).hexdigest()
    monkeypatch.setitem(
        catalogue.TABLES, "course_mortality", replace(catalogue.TABLES["course_mortality"], sha256=checksum)
    )
    monkeypatch.setattr(catalogue, "COURSE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("NNLAB_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_course_table_is_downloaded_once(course_server, tmp_path):
    assert read_table(catalogue.locate("course_mortality")).to_dict("list") == EXPECTED
    (tmp_path / "served/mortality.csv").unlink()
    assert catalogue.locate("course_mortality") == tmp_path / "cache/mortality.csv"


def test_without_a_network_the_message_says_what_to_fetch(course_server, tmp_path):
    course_server.shutdown()
    course_server.server_close()
    with pytest.raises(InputError) as refusal:
        catalogue.locate("course_mortality")
    assert catalogue.COURSE_URL + "mortality.csv" in str(refusal.value) and str(tmp_path / "cache") in str(
        refusal.value
    )


def test_another_table_never_stands_in_for_the_course_table(course_server, tmp_path):
    (tmp_path / "served/mortality.csv").write_text("tampered")
    with pytest.raises(InputError, match="Could not download"):
        catalogue.locate("course_mortality")
    (tmp_path / "cache/mortality.csv").write_text("mine")
    with pytest.raises(InputError, match="checksum differs"):
        catalogue.locate("course_mortality")
    assert (tmp_path / "cache/mortality.csv").read_text() == "mine"
