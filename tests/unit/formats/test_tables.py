"""Copying a table with a new column: every other byte, cell and type stays."""

import csv
import gzip
import io
import json
from datetime import datetime
from decimal import Decimal
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables import open_table
from fairseq_styletx.formats.tables.writing import check_fit, write_table

MARK = "\ufeff"
LONG = "0.5, " * 30_000


def table(path, content=None, column="text", encoding="utf-8", **options):
    if content is not None:
        path.write_bytes(content.encode(encoding))
    return open_table(path, {"--text-column": [column]}, encoding, **options)


def shouted(source, kind=None):
    """The table with each text again in capitals."""
    kind, stream = kind or source.format, io.BytesIO()
    check_fit(source, kind, {"new": str})
    write_table(source, kind, stream, {"new": str}, ([row.values[0].upper()] for row in source))
    return stream.getvalue()


def sheet_values(data, title=None):
    book = openpyxl.load_workbook(io.BytesIO(data))
    return list((book[title] if title else book.active).values)


COPIES = {
    "a line break in the header": (
        "a.csv",
        'id,"Rating\n(1-5)",text\n1,5,a\n',
        'id,"Rating\n(1-5)",text,new\n1,5,a,A\n',
    ),
    "a title, a formula": (
        "a.csv",
        'Title\nid;text\n007;"a\r\nb"\n=1;=c\n',
        'Title\nid;text;new\n007;"a\r\nb";"A\r\nB"\n=1;=c;\'=C\n',
    ),
    "groups above the header": (
        "a.csv",
        "Who,,,What\nid,name,day,text\n1,b,c,a\n",
        "Who,,,What\nid,name,day,text,new\n1,b,c,a,A\n",
    ),
    "as Excel saves it": (
        "a.csv",
        f"{MARK}text,n\r\né,1.10\r\n\r\nb,2",
        f"{MARK}text,n,new\r\né,1.10,É\r\n\r\nb,2,B\r\n",
    ),
    "spaces and spare quotes": (
        "a.csv",
        'id,text\n" 1",  a\n"2","b"\n',
        'id,text,new\n" 1",  a,  A\n"2","b","B"\n',
    ),
    "short and long rows": (
        "a.csv",
        "text,id\na\nb,2,\n",
        "text,id,,new\na,,,A\nb,2,,B\n",
    ),
    "joined files": ("a.csv", "id,text\n1,a\nid,text\n", "id,text,new\n1,a,A\nid,text,new\n"),
    "a long cell": ("a.csv", f'v,text\n"{LONG}",a\n', f'v,text,new\n"{LONG}",a,A\n'),
    "a quote and inches": (
        "a.tsv",
        'id\ttext\n1\t"a\n2\tb\n3\tc 12"\n',
        'id\ttext\tnew\n1\t"a\t"A\n2\tb\tB\n3\tc 12"\tC 12"\n',
    ),
    "inches in another column": (
        "a.tsv",
        'text\tsize\n"a\t1\nb\t12"\n',
        'text\tsize\tnew\n"a\t1\t"A\nb\t12"\tB\n',
    ),
    "quotes inside cells": (
        "a.tsv",
        'id\ttext\n"x"\ta "b"\n',
        'id\ttext\tnew\n"x"\ta "b"\tA "B"\n',
    ),
    "a spreadsheet's TSV": (
        "a.tsv",
        'id\ttext\n1\t"a\n""b"""\n',
        'id\ttext\tnew\n1\t"a\n""b"""\t"A\n""B"""\n',
    ),
    "numbers as spelt": (
        "a.jsonl",
        '{"n":1.10,"id":12345678901234567890.5e0,"text":"\\u00e9"}\r\n',
        '{"n":1.10,"id":12345678901234567890.5e0,"text":"\\u00e9", "new": "É"}\r\n',
    ),
    "missing texts": (
        "a.jsonl",
        '{}\n{"text": NaN}\n\n{"text": null}',
        '{"new": ""}\n{"text": NaN, "new": ""}\n\n{"text": null, "new": ""}\n',
    ),
    "an embedding": (
        "a.jsonl",
        f'{{"v": [{LONG}1], "text": "a"}}\n',
        f'{{"v": [{LONG}1], "text": "a", "new": "A"}}\n',
    ),
    "an array": (
        "a.json",
        '[\n  {\n    "text": "a"\n  }, {"text": "b"}\n]\n',
        '[\n  {\n    "text": "a",\n    "new": "A"\n  }, {"text": "b", "new": "B"}\n]\n',
    ),
}


@pytest.mark.parametrize(("name", "content", "expected"), COPIES.values(), ids=COPIES)
def test_a_copy_differs_by_the_new_cells_alone(tmp_path, name, content, expected):
    assert shouted(table(tmp_path / name, content)).decode() == expected
    (packed := tmp_path / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
    assert shouted(table(packed)).decode() == expected


CELLS = st.text('ab ,;"\n\ré', max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_what_the_csv_module_wrote_comes_back(tmp_path_factory, rows, delimiter, quotes_all):
    written = io.StringIO()
    quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([("id", "text"), *rows])
    source = table(tmp_path_factory.getbasetemp() / "any.csv", written.getvalue())
    copy = csv.reader(io.StringIO(shouted(source).decode(), newline=""), delimiter=delimiter)
    expected = [[a, b, "'" * b.startswith("\r") + b.upper()] for a, b in rows]
    assert list(copy) == [["id", "text", "new"], *expected]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_becomes_utf8_that_excel_knows(tmp_path, encoding):
    source = table(tmp_path / "a.csv", "text\r\né\r\n", encoding=encoding)
    assert shouted(source).decode() == f"{MARK}text,new\r\né,É\r\n"


def test_columns_without_a_header_go_by_number(tmp_path):
    source = table(tmp_path / "a.tsv", "1\ta\n0\ttext\n", "2", has_header=False)
    assert shouted(source) == b"1\ta\tA\n0\ttext\tTEXT\n"
    with pytest.raises(InputError, match="2 is a column's number; add --no-header"):
        table(tmp_path / "a.tsv", column="2")
    with pytest.raises(InputError, match="give --text-column a number from 1 to 2"):
        table(tmp_path / "a.tsv", column="3", has_header=False)


def test_unclear_quotes_are_the_users_to_settle(tmp_path):
    path, content = tmp_path / "a.tsv", 'text\n"a\nb"\n'
    with pytest.raises(InputError, match=r"line 2: a cell starts with a quote.* --quotes"):
        table(path, content)
    assert [row.values for row in table(path, quotes="csv")] == [["a\nb"]]
    assert [row.values for row in table(path, quotes="text")] == [['"a'], ['b"']]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,review\n1,text\n2,b\n", "no column 'text'; .*: 'id', 'review'"),
        ("a.csv", ",review\n0,text\n", "no column 'text'; .*: 'review'"),
        ("a.csv", "review\ntext\nb\n", "no column 'text'; .*: 'review'"),
        ("a.csv", "text,NEW\na,b\n", "has a column 'new' already"),
        ("a.jsonl", '{"text": "a"}\n{"new": 1}\n', "has a column 'new' already"),
        ("a.csv", f'id,text\n1,"a\nb"\n2,"{LONG}"\n', "line 4: a text of over 100,000"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not JSON"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "line 2: not JSON"),
        ("a.jsonl", '{"text": "\\ud83d"}\n', "line 1: 'text' holds half of a character"),
        ("a.csv", "text\na\n\0\n", "line 3: not UTF-8 text"),
    ],
    ids=range(10),
)
def test_a_fault_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        shouted(table(tmp_path / name, content))


def test_a_workbook_keeps_its_types_formulas_sheets_and_charts(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet, day = book.create_sheet("Reviews"), datetime(2024, 1, 2)
    rows = [["Title"], [], ["id", "text", "day"], ["007", "a\nb", day], [1.5, "+1", "=A5*2"]]
    for row in rows:
        sheet.append(row)
    (chart := BarChart()).add_data(Reference(sheet, 1, 4, 1, 5))
    sheet.add_chart(chart)
    book.save(path := tmp_path / "a.xlsx")
    copy = shouted(table(path))
    assert sheet_values(copy, "Reviews")[2:] == [
        ("id", "text", "day", "new"),
        ("007", "a\nb", day, "A\nB"),
        (1.5, "+1", "=A5*2", "+1"),
    ]
    with ZipFile(path) as old, ZipFile(io.BytesIO(copy)) as new:
        assert "xl/charts/chart1.xml" in old.namelist()
        changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]
    with pytest.raises(InputError, match="choose a sheet with --sheet: 'Sheet', 'Reviews'"):
        table(path, sheet="Other")


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "id": pa.array([2**62 + 1, None]),
        "price": pa.array([Decimal("1.10"), None]),
        "vector": pa.array([[0.5], []], pa.list_(pa.float32())),
        "text": pa.array(["a", None]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    copy = pq.read_table(io.BytesIO(shouted(table(path))))
    assert copy.drop_columns("new").equals(pq.read_table(path))
    assert copy["new"].to_pylist() == ["A", ""]


def test_another_format_gets_each_cell_as_text(tmp_path):
    source = table(tmp_path / "a.csv", 'id,text\n007,"=a,b"\n')
    record = {"id": "007", "text": "=a,b", "new": "=A,B"}
    assert sheet_values(shouted(source, "xlsx")) == [tuple(record), tuple(record.values())]
    assert pq.read_table(io.BytesIO(shouted(source, "parquet"))).to_pylist() == [record]
    assert json.loads(shouted(source, "json")) == [record]
    assert json.loads(shouted(source, "jsonl")) == record
    assert shouted(source, "tsv") == b"id\ttext\tnew\r\n007\t=a,b\t'=A,B\r\n"


def test_json_and_json_lines_share_their_values(tmp_path):
    source = table(tmp_path / "a.json", '[{"n": [1.10,\r\n  2], "text": "a  b"}]')
    assert shouted(source, "jsonl") == b'{"n": [1.10, 2], "text": "a  b", "new": "A  B"}\n'


def test_a_cell_too_long_for_a_workbook_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: past .* 32,767 characters"):
        shouted(table(tmp_path / "a.csv", f'v,text\n"{LONG}",a\n'), "xlsx")
