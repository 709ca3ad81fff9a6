"""The query itself, in this process. tests/features/results/test_queries.py has it behind the tool."""

import json
import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from axonx.workspace.preview import preview_workspace_file

from axonx_bot.runs import sql
from axonx_bot.runs.parquet_copy import write_parquet
from axonx_bot.runs.sql_views import connect


@pytest.fixture
def files(tmp_path, monkeypatch):
    """In a folder whose name DuckDB could take for a wildcard, a partition and the end of a string."""
    folder = tmp_path / "host's [1]" / "year=1999"
    folder.mkdir(parents=True)
    pq.write_table(pa.table({"code": ["000001", "000002"], "net_return": [0.5, -0.25]}), folder / "daily.parquet")
    (folder / "names.CSV").write_bytes('\ufeffcode,name\r\n000001,平安\r\n\r\n000002,"Van, ke"\r\n'.encode())
    (folder / "other.csv").write_text("a\nnot for the query\n")
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    return {"daily": str(folder / "daily.parquet"), "names": str(folder / "names.CSV")}


def test_parquet_joins_a_csv_file_as_people_save_it(files):
    found = sql.select(files, "SELECT * FROM daily JOIN names USING (code) ORDER BY code; -- done", 10)

    assert found == sql.Rows(
        ["code", "net_return", "name"], [["000001", 0.5, "平安"], ["000002", -0.25, "Van, ke"]], False
    )


def test_a_fraction_far_down_a_column_of_whole_numbers_is_not_rounded(files, tmp_path):
    (tmp_path / "long.csv").write_text("x\n" + "1\n" * 50_000 + "0.5\n")

    assert sql.select({"t": str(tmp_path / "long.csv")}, "SELECT sum(x) FROM t", 1).rows == [[50_000.5]]


def test_tables_are_described_with_the_values_that_a_filter_needs(files, tmp_path):
    (tmp_path / "days.csv").write_text("day,kind\n" + "".join(f"2024-01-{n:02},k{n % 2}\n" for n in range(1, 29)))

    found = sql.describe({"daily": files["daily"], "order": str(tmp_path / "days.csv")})

    assert found["daily"] == sql.Description(2, {"code": "VARCHAR: 000001, 000002", "net_return": "DOUBLE"})
    assert found["order"] == sql.Description(28, {"day": "DATE: 2024-01-01 to 2024-01-28", "kind": "VARCHAR: k0, k1"})


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("SELECT net_retrun FROM daily", '"net_return"'),
        ("SELECT * FROM dailly", "daily, names"),
        ("SELECT * FROM summary", "daily, names"),
        ("SELECT avgg(net_return) FROM daily", '"avg"'),
        ("PIVOT daily ON code USING sum(net_return)", "ON x IN"),
    ],
)
def test_a_mistake_is_answered_with_what_would_be_right(files, statement, advice):
    message = sql.select(files, statement, 10).message

    assert advice in message
    assert "sqlite" not in message


@pytest.mark.parametrize(
    "statement",
    [
        "",
        "SELECT 1; SELECT 2",
        "COPY (SELECT 1) TO 'daily.parquet' (USE_TMP_FILE false)",
        "WITH w AS (COPY (SELECT 1) TO 'daily.parquet' (USE_TMP_FILE false)) SELECT * FROM w",
        "SET enable_external_access = true",
        "EXPLAIN SELECT * FROM daily",
        "SELECT * FROM '../other.csv'",
        "SELECT * FROM read_text('daily.parquet')",
        "SELECT * FROM query('SELECT 1')",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM PG_SETTINGS",
        "SELECT * FROM information_schema.views",
        "SELECT (SELECT 'allowed_paths'.current_setting())",
        "SELECT * FROM (SHOW allowed_paths)",
    ],
)
def test_a_statement_that_does_more_than_read_its_tables_is_refused(files, tmp_path, statement):
    (tmp_path / "other.csv").write_text("a\n1\n")

    found = sql.select(files, statement, 10)

    assert isinstance(found, sql.SqlError)
    assert str(tmp_path) not in found.message
    assert pq.read_table(files["daily"]).num_rows == 2


def test_a_damaged_file_is_named_by_its_alias(files, tmp_path):
    (tmp_path / "bad.parquet").write_text("not Parquet at all")

    message = sql.select({"t": str(tmp_path / "bad.parquet")}, "FROM t", 1).message

    assert "t.parquet" in message
    assert str(tmp_path) not in message


@pytest.mark.parametrize(
    ("statement", "count", "has_more"),
    [
        ("FROM range(5)", 5, False),
        ("FROM range(10000000000)", 5, True),
        ("SELECT repeat('x', 3e6::INT) FROM range(5)", 3, True),
    ],
)
def test_a_result_says_when_rows_were_left_out(files, statement, count, has_more):
    found = sql.select(files, statement, 5)

    assert (len(found.rows), found.has_more) == (count, has_more)


def test_every_kind_of_value_comes_back_as_json_can_hold_it(files):
    values = (
        "1.5, 'nan'::DOUBLE, 'inf'::DOUBLE, DATE '2024-01-02', NULL, true, [{'a': 1.5}], MAP {DATE '2024-01-02': 1}"
    )

    assert sql.select(files, f"SELECT {values}", 1).rows == [
        [1.5, None, "inf", "2024-01-02", None, True, '[{"a":1.5}]', '{"2024-01-02":1}']
    ]


def original_and_copy(folder, columns):
    pq.write_table(pa.table(columns), folder / "original.parquet")
    page = preview_workspace_file(folder, "original.parquet")
    (folder / "rows").write_text("".join(json.dumps(row) + "\n" for row in page.rows))
    write_parquet(str(folder / "rows"), [(c.name, c.type) for c in page.column_schema], str(folder / "copy.parquet"))
    return [str(folder / "original.parquet"), str(folder / "copy.parquet")]


def test_nan_and_na_are_null_in_place_in_a_copy_and_in_a_csv_file(files, tmp_path):
    ics = [0.1, math.nan, -0.05, math.inf]
    paths = original_and_copy(tmp_path, {"ic": ics, "held": [[{"ic": ic}] for ic in ics]})
    (tmp_path / "ics.csv").write_text("n,ic\n1,0.1\n2,NaN\n3,-0.05\n4,NA\n5,#N/A\n6,inf\n")

    for path in [*paths, str(tmp_path / "ics.csv")]:
        found = sql.select({"t": path}, "SELECT max(ic), count(*) FILTER (ic > 0), count(ic) FROM t", 1)
        assert found.rows == [[0.1, 1, 2]]
    for path in paths:
        assert sql.select({"t": path}, "SELECT max(held[1].ic) FROM t", 1).rows == [[0.1]]


def test_na_among_text_is_a_ticker(files, tmp_path):
    rows = ["ticker,it's,it's,,ic,at", "NA,NA,a,NA,NA,2024-01-02 09:30:00+08:00", "RY,,NA,b,0.5,NA", "#N/A,nan"]
    (path := tmp_path / "held.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")

    assert sql.select({"t": str(path)}, "FROM t", 9).rows == [
        ["NA", "NA", "a", "NA", None, "2024-01-02 09:30:00"],
        ["RY", None, "NA", "b", 0.5, None],
        [None] * 6,
    ]


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Shanghai", 16), ("+08:00", 16), ("UTC", 24)])
def test_midnight_on_the_first_is_in_that_month_and_the_zone_is_named(files, tmp_path, zone, hour):
    midnight = datetime(2024, 1, 31, tzinfo=UTC) + timedelta(hours=hour)

    for path in original_and_copy(tmp_path, {"seen": pa.array([midnight], pa.timestamp("us", zone))}):
        found = sql.select({"t": path}, "SELECT month(seen), seen FROM t", 1)
        assert (found.rows, found.zones) == ([[2, "2024-02-01 00:00:00"]], {"t.seen": zone})
        assert f"local time in {zone}" in sql.describe({"t": path})["t"].columns["seen"]


def test_a_csv_files_times_keep_their_own_offset(files, tmp_path):
    (tmp_path / "t.csv").write_text("seen\n2024-02-01 00:00:00+08:00\n2024-02-01T09:30:00.5+08:00\n")

    found = sql.select({"t": str(tmp_path / "t.csv")}, "SELECT month(seen), hour(seen) FROM t", 5)

    assert (found.rows, found.zones) == ([[2, 0], [2, 9]], {"t.seen": "+08:00"})


@pytest.mark.parametrize("rows", ["a,5\n# b,x\nc,7\n", "a,5\n#b\nc,7\n"])
def test_a_row_that_starts_with_a_hash_is_kept(files, tmp_path, rows):
    (tmp_path / "t.csv").write_text("name,value\n" + rows)

    assert sql.select({"t": str(tmp_path / "t.csv")}, "SELECT count(*) FROM t", 1).rows == [[3]]


def test_a_copy_made_from_previews_has_the_originals_types_and_values(files, tmp_path):
    holding = pa.struct([("rank", pa.uint32()), ("day", pa.large_string()), ("weight", pa.float64())])
    columns = {
        'a "b", c': pa.array(["2024-01-02", 'say "null"\n你好']),
        "whole": pa.array([2**62 + 1, None]),
        "exact": pa.array([0.1 + 0.2, 1.0]),
        "single": pa.array([0.1, None], pa.float32()),
        "empty": pa.array([None, None], pa.float64()),
        "flag": pa.array([True, None]),
        "day": pa.array([date(2024, 1, 2), None]),
        "moment": pa.array([datetime(2024, 1, 2, 3, 4, 5, 6), None]),
        "zoned": pa.array([datetime(2024, 1, 2, tzinfo=UTC), None], pa.timestamp("us", "Asia/Shanghai")),
        "price": pa.array([Decimal("1.25"), None]),
        "sector": pa.array(["bank", "bank"]).dictionary_encode(),
        "holdings": pa.array([[{"rank": 1, "day": "2024-01-02", "weight": 1.0}], None], pa.large_list(holding)),
    }
    original_and_copy(tmp_path, columns)

    db = connect()
    copy, original = (db.read_parquet(str(tmp_path / f"{name}.parquet")) for name in ("copy", "original"))
    assert (copy.columns, copy.types, copy.fetchall()) == (original.columns, original.types, original.fetchall())
