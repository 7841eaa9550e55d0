"""Uploads, SQL, flows and artifacts, on the real worker."""

import io
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

from tarn_client import TruncatedWarning, errors, v1

ORDERS = b"id,amount\n1,30\n2,12\n"


def amounts(tarn):
    return [row["amount"] for row in tarn.sql("SELECT amount FROM orders ORDER BY id")]


def test_a_table_takes_a_path_bytes_a_file_and_parts(tarn, tmp_path):
    (tmp_path / "orders.csv").write_bytes(ORDERS)
    assert tarn.write_table("orders", tmp_path / "orders.csv").rows_added == 2
    tarn.write_table("orders", b'{"id": 2, "amount": 13}', "upsert", key="id", format="json_lines")
    parquet = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"id": [3], "amount": [7]}), parquet)
    parquet.seek(0)
    tarn.write_table("orders", parquet, "append", format="parquet")
    semicolons = v1.FileOptions(delimiter=";")
    tarn.write_table(
        "orders", [b"id;amo", b"unt\n4;1\n"], "append", format="csv", options=semicolons
    )
    assert amounts(tarn) == [30, 13, 7, 1]
    tarn.delete_asset("orders")
    with pytest.raises(errors.NotFoundError):
        tarn.sql("SELECT * FROM orders")


def test_more_than_one_message_holds_goes_up_and_comes_down(tarn):
    line = "é\u2028" + "x" * 100_000
    data = ("text\n" + f"{line}\n" * 180).encode()
    assert len(data) > 16 << 20
    tarn.write_table("long", data, format="csv")
    assert [row["text"] == line for row in tarn.sql("SELECT * FROM long")] == [True] * 180


def test_a_source_that_fails_writes_nothing_and_raises_its_own_error(tarn, tmp_path):
    def parts():
        yield ORDERS
        raise ConnectionResetError

    tarn.write_table("orders", ORDERS, format="csv")
    failures = [
        (parts(), ConnectionResetError),
        (io.StringIO("id\n1\n"), TypeError),
        (str(tmp_path / "none.csv"), FileNotFoundError),
    ]
    for source, failure in failures:
        with pytest.raises(failure):
            tarn.write_table("orders", source, "append", format="csv")
    assert amounts(tarn) == [30, 12]


def test_a_refusal_ends_an_upload_early(tarn):
    tarn.write_table("orders", ORDERS, format="csv")
    parts = (b"1,2\n" * 100_000 for _ in range(1000))
    with pytest.raises(errors.AlreadyExistsError):
        tarn.write_table("orders", parts, format="csv")


def test_a_pipeline_loads_a_file(tarn):
    name = tarn.names.of("pipelines", "orders")
    loaded = tarn.api.load_pipeline(ORDERS, name=name, allow_missing=True, file_name="a.csv")
    assert tarn.wait(loaded.run).state == v1.RUN_STATE_SUCCEEDED
    assert amounts(tarn) == [30, 12]


VALUES = {
    "9007199254740993": 9007199254740993,
    "0.1::DOUBLE": 0.1,
    "'12345678901234567890.10'::DECIMAL(22,2)": Decimal("12345678901234567890.10"),
    "7::DECIMAL(5,0)": Decimal(7),
    "'2024-02-29'": "2024-02-29",
    "true": True,
    "NULL::DATE": None,
    "X'00ff'": b"\x00\xff",
    "DATE '2024-02-29'": date(2024, 2, 29),
    "TIME '09:30:00.5'": time(9, 30, 0, 500_000),
    "TIMESTAMP '2024-02-29 09:30:00.123456789'": datetime(2024, 2, 29, 9, 30, 0, 123_456),
    "TIMESTAMP '2024-02-29 09:30:00' AT TIME ZONE 'UTC'": datetime(
        2024, 2, 29, 9, 30, tzinfo=timezone.utc
    ),
    "[DATE '2024-02-29', NULL]": [date(2024, 2, 29), None],
    "named_struct('at', DATE '2024-02-29', 'n', 1.5::DOUBLE)": {"at": date(2024, 2, 29), "n": 1.5},
    "map(['a'], [1.5::DOUBLE])": {"a": 1.5},
}


def test_values_have_pythons_own_types(tarn):
    rows = tarn.sql("SELECT " + ", ".join(f"{it} AS c{at}" for at, it in enumerate(VALUES)))
    [row] = rows
    assert list(row) == [it.name for it in rows.columns]
    assert list(map(repr, row.values())) == list(map(repr, VALUES.values()))


def test_arrow_keeps_the_columns_of_an_empty_result(tarn):
    tarn.create_catalog("lake", "tarn")
    tarn.create_schema("lake.sales")
    tarn.write_table("lake.sales.orders", ORDERS, format="csv")
    query = "SELECT * FROM orders WHERE amount > {}"
    assert tarn.sql_arrow(query.format(20), schema="lake.sales").to_pylist() == [
        {"id": 1, "amount": 30}
    ]
    assert tarn.sql_arrow(query.format(99), schema="lake.sales").column_names == ["id", "amount"]


def test_only_a_cut_that_was_not_asked_for_warns(tarn):
    query = "SELECT * FROM range(200001)"
    rows = tarn.sql(query, max_rows=3)
    assert (len(list(rows)), rows.summary.truncated) == (3, True)
    for read in (lambda: list(tarn.sql(query)), lambda: tarn.sql_arrow(query)):
        with pytest.warns(TruncatedWarning, match="first 200000 rows") as warned:
            read()
        assert warned[0].filename == __file__


def test_a_query_fails_at_the_call_or_where_it_breaks(tarn):
    with pytest.raises(errors.InvalidArgumentError):
        tarn.sql("SELEKT 1")
    with pytest.raises(errors.TarnError, match=r"(?i)divide by zero"):
        list(tarn.sql("SELECT 1 / (50000 - value) FROM range(100000)"))


def test_closing_a_result_ends_it(tarn):
    with tarn.sql("SELECT * FROM range(200000)") as rows:
        assert next(rows) == {"value": 0}
    assert (list(rows), rows.summary) == ([], None)


FLOW = """
nodes:
  - id: train
    python: |
      flow.publish("model", bytes(range(256)) * 10_000)
"""


def test_a_flows_artifact_is_downloaded(tarn, tmp_path):
    parent = tarn.names.schema("General.default")
    flow = tarn.api.create_flow(parent=parent, flow_id="train", flow=v1.Flow(yaml=FLOW))
    run = tarn.run(flow.name)
    file = tmp_path / "model.bin"
    assert tarn.download_artifact("model", file).source_run == run.name
    with pytest.raises(errors.NotFoundError):
        tarn.download_artifact("model", file, version=2)
    assert file.read_bytes() == bytes(range(256)) * 10_000
    assert list(tmp_path.iterdir()) == [file]
