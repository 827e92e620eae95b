"""What spreadsheets, Spark and huge files do to a table's copy."""

import gzip
import json
from datetime import datetime
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.worksheet.table import Table

from fairseq_styletx import InputError
from fairseq_styletx.formats import lines
from fairseq_styletx.formats.tables import open_table
from fairseq_styletx.formats.tables.dialects import NO_SEPARATOR
from fairseq_styletx.formats.tables.parquet import SPARK_SCHEMA
from fairseq_styletx.formats.tables.sheet_values import STRICT
from fairseq_styletx.formats.tables.writing import check_fit, write_table


def opened(path, **options):
    return open_table(path, {"--text-column": ["text"]}, "utf-8", **options)


def copied(path, kind=None, new="new", **options):
    table, stream = opened(path, **options), BytesIO()
    check_fit(table, kind or table.format, {"rewrite": str})
    write_table(table, kind or table.format, stream, {"rewrite": str}, ([new] for _ in table))
    stream.seek(0)
    return stream


def workbook(folder, rows, change=lambda sheet: None, swaps=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(saved := BytesIO())
    with ZipFile(saved) as old, ZipFile(folder / "a.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in swaps:
                content = content.replace(before, after)
            new.writestr(name, content)
    return folder / "a.xlsx"


def sheet_of(path):
    return openpyxl.load_workbook(copied(path)).active


ROWS = [["id", "text"], [1, "Cold."], [2, "Late."]]


def test_the_new_column_lies_outside_merged_cells(tmp_path):
    sheet = sheet_of(workbook(tmp_path, ROWS, lambda sheet: sheet.merge_cells("B2:D2")))
    assert [cell.value for cell in sheet["E"]] == ["rewrite", "new", "new"]


def test_a_stray_cell_in_the_last_column_stays_where_it_is(tmp_path):
    path = workbook(tmp_path, ROWS, lambda sheet: sheet.cell(2, 16_384, "stray"))
    assert opened(path).header == ["id", "text", ""]
    sheet = sheet_of(path)
    assert (sheet["C2"].value, sheet["XFD2"].value) == ("new", "stray")


def test_excels_limits_are_never_passed(tmp_path):
    with pytest.raises(InputError, match="row 2: a cell would pass Excel's 32,767"):
        copied(workbook(tmp_path, ROWS), new="x" * 32_768)
    with pytest.raises(InputError, match="no free column"):
        copied(workbook(tmp_path, [["text", *(f"c{n}" for n in range(16_383))], ["Cold."]]))


def test_tables_and_filters_grow(tmp_path):
    [table] = sheet_of(
        workbook(tmp_path, ROWS, lambda s: s.add_table(Table(displayName="T", ref="A1:B3")))
    ).tables.values()
    assert (table.ref, table.autoFilter.ref, table.column_names) == (
        "A1:C3",
        "A1:C3",
        ["id", "text", "rewrite"],
    )
    sheet = sheet_of(workbook(tmp_path, ROWS, lambda s: setattr(s.auto_filter, "ref", "A1:B3")))
    assert sheet.auto_filter.ref == "A1:C3"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("img_x1080_final", "img_x1080_final"),
        ("img_x005F_x1080_a", "img_x1080_a"),
        ("_x005F_x000D_", "_x000D_"),
    ],
)
def test_an_escape_is_undone_once(tmp_path, stored, shown):
    path = workbook(tmp_path, ROWS, swaps=[(b"Cold.", stored.encode())])
    assert next(iter(opened(path))).values == [shown]


def test_a_formula_with_no_saved_value_is_named(tmp_path):
    with pytest.raises(InputError, match="cell B4: a formula has no saved value"):
        opened(workbook(tmp_path, [*ROWS, [3, "=B2"]]))
    path = workbook(tmp_path, [*ROWS, ["=A3+1", "Slow."]])
    assert sheet_of(path)["A4"].value == "=A3+1"
    with pytest.raises(InputError, match="cell A4"):
        copied(path, "csv")


def test_a_strict_workbook_is_read_and_stays_strict(tmp_path):
    path = workbook(tmp_path, ROWS, swaps=[(usual, strict) for strict, usual in STRICT.items()])
    path.write_bytes(copied(path).read())
    assert [row.record for row in opened(path)] == [["1", "Cold.", "new"], ["2", "Late.", "new"]]
    assert b"schemas.openxmlformats.org" not in ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_a_csv_has_what_the_sheet_showed_and_no_formula(tmp_path):
    def change(sheet):
        sheet["A2"].number_format, sheet["B2"].data_type = "00000", "s"

    path = workbook(tmp_path, [ROWS[0], [501, "=1+1"], [-5, "Late."]], change)
    assert copied(path, "csv").read().decode("utf-8-sig").split()[1:] == [
        "00501,'=1+1,new",
        "-5,Late.,new",
    ]


@pytest.mark.parametrize(
    ("moment", "unit"), [(datetime(9999, 12, 31), "us"), (1_000_000_001, "ns")]
)
def test_sparks_times_and_its_schema_survive(tmp_path, moment, unit):
    times, spark = (
        pa.array([moment], pa.timestamp(unit)),
        json.dumps({"type": "struct", "fields": []}),
    )
    table = pa.table({"text": ["Cold."], "until": times})
    with pq.ParquetWriter(
        tmp_path / "a.parquet",
        table.schema,
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({SPARK_SCHEMA: spark})
    file = pq.ParquetFile(copied(tmp_path / "a.parquet"), coerce_int96_timestamp_unit=unit)
    assert (file.read()["until"].chunk(0), file.schema[1].physical_type) == (times, "INT96")
    [field] = json.loads(file.metadata.metadata[SPARK_SCHEMA])["fields"]
    assert (field["name"], field["type"]) == ("rewrite", "string")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.gz"])
def test_an_endless_line_is_refused_before_it_is_read(tmp_path, name, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD", 1000)
    # It is cut short, which a reader that went on would find.
    (tmp_path / name).write_bytes(gzip.compress(b"x" * 10_000_000)[:-20])
    with pytest.raises(InputError, match="line 1: longer than 1,000 characters"):
        opened(tmp_path / name)


def test_one_column_with_bare_commas_is_named_and_can_be_read(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\nCold, sadly\nLate, again\n")
    assert open_table(path, {}, "utf-8").header == ["text"]
    with pytest.raises(InputError, match=r"line 2.*--separator none"):
        copied(path)
    assert copied(path, separator=NO_SEPARATOR).read().splitlines()[1] == b'"Cold, sadly",new'
