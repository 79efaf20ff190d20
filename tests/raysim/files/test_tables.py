import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import InputError
from raysim.files.contents import Contents
from raysim.files.delimited import split_lines, text_lines
from raysim.files.tables import read_table
from raysim.files.times import read_times
from tests.naive import text_files as naive

NAMES = ["node", "time"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("node,time\nNA,1200.5\n007,\n", [2, 3]),
        ("\ufeffNode , TIME\r\n NA , 1200.5\r\n\r\n007", [2, 4]),
        ("time\tnode\r1200,5\tNA\r\t007\r\t\r", [2, 3]),
        ("sep=;\nnode;time;\nNA;1.200,5;\n007;;\n;;\n", [3, 4]),
        ("node;time\nNA;1\u202f200,5\n007;NA\n", [2, 3]),
        ('"Arrivals" by node\nnode and time\n,\nnode,time\nNA,"1,200.5"\n007,\n', [5, 6]),
        ('note,node,time\n"two\nlines, ""quoted""" ,NA,1.2005e3\n,007,\n', [2, 4]),
        ("# node time\nNA   １２００.５\n# checked twice\n007\n", [2, 4]),
        ('"node" "time"\n"1" "NA" 1200.5\n"4" "007" NA\n', [2, 3]),
        ('"node","time"\n"1","NA",1200.5\n"2","007",\n', [2, 3]),
        ("```csv\nnode|time\nNA|1200.5\n007|\n```\n", [3, 4]),
    ],
)
def test_a_table_is_read_however_it_was_saved_and_keeps_its_lines(saved, text, lines):
    table = read_table(saved(text), NAMES)
    assert table.column("node").text().tolist() == ["NA", "007"]
    np.testing.assert_array_equal(table.column("time").numbers(), [1200.5, np.nan])
    assert table.lines.tolist() == lines


@settings(max_examples=60)
@given(
    rows=st.lists(
        st.tuples(*[st.text('ab1 ,;|"\n\té', max_size=5).map(str.strip)] * 2), min_size=1, max_size=5
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(saved, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("id", *NAMES), *((1, *row) for row in rows)]
    )
    table = read_table(saved(text.getvalue()), NAMES)
    assert list(zip(*(table.column(name).text() for name in NAMES), strict=True)) == rows


@settings(max_examples=300)
@given(text=st.text('a é,\t"\n', max_size=14), separator=st.sampled_from(",\t "))
def test_any_text_is_cut_as_the_naive_twin_cuts_it(text, separator):
    try:
        rows = split_lines("", text_lines(Contents("", "", text.encode())), separator)
        found = [(line, rows.row(at)) for at, line in enumerate(rows.lines)]
    except InputError:
        found = None
    assert found == naive.rows(text.replace("\t", " ") if separator == " " else text, separator)


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    day = datetime.datetime(2020, 1, 2)
    for row in (
        ["Title"],
        [],
        [None, "Node", "Time", "x"],
        [None, "007", day, 0.125],
        [None, 12, None, "#DIV/0!"],
    ):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", NAMES)
    assert table.column("node").text().tolist() == ["007", "12"]
    assert read_times([table.column("time")]).origin == day
    with pytest.raises(InputError, match="sheet 'data', row 5: x is '#DIV/0!'"):
        table.column("x").numbers()


def test_a_formula_that_was_never_computed_is_not_an_empty_cell(tmp_path):
    pd.DataFrame({"node": ["a", "b"], "time": [1, "=B2+1"]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="row 3: time is '=B2"):
        read_table(tmp_path / "a.xlsx", NAMES).column("time").numbers()


def test_parquet_has_the_index_that_pandas_keeps_in_the_metadata(tmp_path):
    frame = pd.DataFrame({"time": [202001311200, None, 202002011200]}, pd.RangeIndex(5, 11, 2, name="node"))
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", NAMES)
    assert table.column("node").text().tolist() == ["5", "7", "9"]
    np.testing.assert_array_equal(read_times([table.column("time")]).values[:, 0], [0, np.nan, 1])


def test_parquet_keeps_every_digit_and_instant(tmp_path):
    stamps = pd.to_datetime(["2020-03-29 00:00", "2020-03-29 12:00", None]).tz_localize("Europe/Warsaw")
    numbers = [0.1 + 0.2, 1e-300, np.nan]
    frame = pd.DataFrame(
        {"node": pd.Categorical(["NA", "b", None]), "time": stamps, "x": numbers, "y": [[1]] * 3}
    )
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", NAMES)
    assert table.column("node").text().tolist() == ["NA", "b", ""]
    np.testing.assert_array_equal(table.column("x").numbers(), numbers)
    np.testing.assert_array_equal(read_times([table.column("time")]).values[:, 0], [0, 11 / 24, np.nan])
    with pytest.raises(InputError, match="cannot read column 'y'"):
        table.column("y")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("node,time\na,1.234\nb,7\n", [1.234, 7]),
        ("node;time\na;1,234\nb;7\n", [1.234, 7]),
        ("node;time\na;1.234\nb;7.000\n", [1.234, 7]),
        ("node;time;x\na;1.234;0,5\nb;7;1\n", [1234, 7]),
        ('node,time,x\na,"1,234",0.5\nb,7,1\n', [1234, 7]),
        ('node,time\na,"1,234,567"\nb,−7\n', [1234567, -7]),
    ],
)
def test_the_rest_of_a_table_tells_thousands_from_decimals(saved, text, expected):
    assert read_table(saved(text), NAMES).column("time").numbers().tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Title\nnode,tme\na,1\n",
            r"no column 'time' \(did you mean 'tme'\?\); its header has 'node', 'tme'",
        ),
        ("who;when\na;1\n", "its header has 'who', 'when'"),
        ("node,Time,TIME\na,1,2\n", "2 columns called 'time'"),
        ("node,time\n", "no rows"),
        ("node,time\na,1\nb,1,5\n", "line 3: 3 cells under a header of 2"),
        ("node,time\n1,1,5\n2,2,5\n", "line 2: 3 cells under a header of 2"),
        ("node\ttime\n1\ta\t1\n2\tb\t2\n", "line 2: 3 cells .*row.names=FALSE"),
        ('node,time\na,1\n"b,2\nc,3\n', 'line 3: a cell opens with "'),
        ("node,time\na\0,1\n", "line 2: a NUL"),
        ("node,time\n\na,1\nb,about 2\n", "line 4: time is 'about 2'"),
        ("node,time\na,inf\n", "line 2: time is 'inf'"),
        ('node,time\na,"1,234"\nb,"2,000"\n', "line 2: time is '1,234', which could be 1234 or 1.2340"),
        ("node;time\na;7\nb;1.234\n", "line 3: time is '1.234', which could be"),
        ("node;time\na;1,5\nb;2.5\n", "line 3: time is '2.5', with another decimal mark"),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused_with_its_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text), NAMES).column("time").numbers()
