"""Proves with the makers' own clients that the fake Unity Catalog speaks the protocol.

Usage: check_unity_fake.py open-source|databricks URL

The fake must hold seed_shop() and shop.bulk.t000 to t249, and require the token "dummy-token"
(open-source) or the OAuth client "dummy-client" with secret "dummy-secret" (databricks).
"""

import argparse
import asyncio
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import unitycatalog.client as uc
from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.config import Config
from databricks.sdk.service import catalog as dbx
from unitycatalog.client import exceptions

PREFIX = "/api/2.1/unity-catalog"
BULK = [f"t{number:03}" for number in range(250)]
SALES = ["big_orders", "customers", "order_lines", "order_totals", "orders", "returns"]
ID_JSON = json.dumps({"name": "id", "type": "long", "nullable": True, "metadata": {}})


def same(actual: object, expected: object) -> None:
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def names(objects: Iterable[Any]) -> list[str]:
    return sorted(it.name for it in objects)


def by_position(columns: Iterable[Any]) -> list[Any]:
    return sorted(columns, key=lambda column: column.position)


@contextmanager
def refused(kind: type[Exception], code: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert code in f"{getattr(error, 'error_code', '')} {error}", f"no {code} in {error!r}"
    else:
        raise AssertionError(f"expected {kind.__name__} with {code}")


# Both clients name these fields alike, each with its own enums.
def check_orders(table: Any, enums: Any) -> None:
    same(table.table_type, enums.TableType.EXTERNAL)
    same(table.data_source_format, enums.DataSourceFormat.DELTA)
    same(table.storage_location, "s3://shop-lake/sales/orders")
    same(table.properties, {"quality": "checked"})
    assert table.table_id and table.updated_at >= table.created_at > 0
    columns = by_position(table.columns)
    same([it.name for it in columns], ["id", "customer_id", "total", "order_date", "region"])
    same([it.partition_index for it in columns], [None, None, None, 1, 0])
    same((columns[0].type_name, columns[0].nullable), (enums.ColumnTypeName.LONG, False))
    same(json.loads(columns[2].type_json)["type"], "decimal(12,2)")


def check_functions(sql: Any, python: Any, enums: Any) -> None:
    parameters = [(it.name, it.type_text) for it in by_position(sql.input_params.parameters)]
    same(parameters, [("amount", "decimal(12,2)"), ("rate", "double")])
    same((sql.data_type, sql.is_deterministic), (enums.ColumnTypeName.DECIMAL, True))
    same((python.external_language, python.is_deterministic), ("PYTHON", False))
    assert sql.function_id


def check_volume(volume: Any, enums: Any) -> None:
    same((volume.full_name, volume.volume_type), ("shop.sales.invoices", enums.VolumeType.EXTERNAL))
    same(volume.storage_location, "s3://shop-files/invoices")
    assert volume.volume_id


def open_source_client(url: str, token: str) -> uc.ApiClient:
    return uc.ApiClient(uc.Configuration(host=url + PREFIX), "Authorization", f"Bearer {token}")


async def open_source_reads(client: uc.ApiClient) -> None:
    catalogs, schemas, tables = uc.CatalogsApi(client), uc.SchemasApi(client), uc.TablesApi(client)
    same(names((await catalogs.list_catalogs()).catalogs), ["analytics", "shop", "system"])
    shop = await catalogs.get_catalog("shop")
    same((shop.comment, shop.properties), ("The web shop", {"tier": "gold"}))
    assert shop.id
    same(names((await schemas.list_schemas("shop")).schemas), ["bulk", "ml", "sales"])
    same((await schemas.get_schema("shop.sales")).full_name, "shop.sales")

    listed = (await tables.list_tables("shop", "sales")).tables
    same(names(listed), SALES)
    check_orders(listed[SALES.index("orders")], uc)
    check_orders(await tables.get_table("shop.sales.orders"), uc)
    # The typed model would hide a key that it does not know.
    raw = await tables.get_table_without_preload_content("shop.sales.orders")
    sent = await raw.json()
    assert "table_constraints" not in sent and sent["view_definition"] is None
    view = await tables.get_table("shop.sales.big_orders")
    same((view.table_type, view.view_dependencies.dependencies), (uc.TableType.VIEW, []))
    assert "order_totals" in view.view_definition
    declared = (await tables.get_table("analytics.reports.refunds")).view_dependencies
    same(declared.dependencies[0].table.table_full_name, "shop.sales.returns")

    volumes, functions = uc.VolumesApi(client), uc.FunctionsApi(client)
    same(names((await volumes.list_volumes("shop", "sales")).volumes), ["invoices"])
    check_volume(await volumes.get_volume("shop.sales.invoices"), uc)
    same(names((await functions.list_functions("shop", "sales")).functions), ["add_tax"])
    sql = await functions.get_function("shop.sales.add_tax")
    check_functions(sql, await functions.get_function("shop.ml.jitter"), uc)

    models, versions = uc.RegisteredModelsApi(client), uc.ModelVersionsApi(client)
    same(names((await models.list_registered_models("shop", "ml")).registered_models), ["churn"])
    assert (await models.get_registered_model("shop.ml.churn")).id
    page = await versions.list_model_versions("shop.ml.churn", max_results=2)
    same(([it.version for it in page.model_versions], page.next_page_token), ([1, 2], "2"))
    page = await versions.list_model_versions("shop.ml.churn", page_token="2")
    same(([it.version for it in page.model_versions], page.next_page_token), ([3], None))
    same((await versions.get_model_version("shop.ml.churn", 2)).status, uc.ModelVersionStatus.READY)


async def open_source_paging(client: uc.ApiClient) -> None:
    tables = uc.TablesApi(client)
    for asked, sizes in [(None, [100, 100, 50]), (50, [50, 50, 50, 50, 50, 0])]:
        token, found = None, []
        for size in sizes:
            page = await tables.list_tables("shop", "bulk", max_results=asked, page_token=token)
            same(len(page.tables), size)
            found += [it.name for it in page.tables]
            token = page.next_page_token
        same((found, token), (BULK, None))


async def open_source_writes(client: uc.ApiClient) -> None:
    catalogs, schemas = uc.CatalogsApi(client), uc.SchemasApi(client)
    tables, volumes = uc.TablesApi(client), uc.VolumesApi(client)
    inside = {"catalog_name": "scratch", "schema_name": "s"}
    column = uc.ColumnInfo(
        name="id", type_text="bigint", type_name="LONG", type_json=ID_JSON, position=0
    )
    table = uc.CreateTable(
        name="t",
        table_type=uc.TableType.EXTERNAL,
        data_source_format=uc.DataSourceFormat.DELTA,
        storage_location="s3://scratch/t",
        columns=[column],
        **inside,
    )
    volume = uc.CreateVolumeRequestContent(
        name="v", volume_type=uc.VolumeType.EXTERNAL, storage_location="s3://scratch/v", **inside
    )
    schema = uc.CreateSchema(name="s", catalog_name="scratch", properties={"a": "1"})
    for create, request, code in [
        (catalogs.create_catalog, uc.CreateCatalog(name="scratch"), "CATALOG_ALREADY_EXISTS"),
        (schemas.create_schema, schema, "SCHEMA_ALREADY_EXISTS"),
        (tables.create_table, table, "TABLE_ALREADY_EXISTS"),
        (volumes.create_volume, volume, "RESOURCE_ALREADY_EXISTS"),
    ]:
        same((await create(request)).name, request.name)
        with refused(exceptions.BadRequestException, code):
            await create(request)

    # An empty map changes nothing.
    for properties in [{"b": "2"}, {}]:
        updated = await schemas.update_schema("scratch.s", uc.UpdateSchema(properties=properties))
        same(updated.properties, {"b": "2"})
    with refused(exceptions.BadRequestException, "FAILED_PRECONDITION"):
        await schemas.delete_schema("scratch.s")

    await volumes.delete_volume("scratch.s.v")
    # The real server fails on a missing volume, and the fake copies that.
    with refused(exceptions.ServiceException, "INTERNAL"):
        await volumes.get_volume("scratch.s.v")
    for delete, get, name, code in [
        (tables.delete_table, tables.get_table, "scratch.s.t", "TABLE_NOT_FOUND"),
        (schemas.delete_schema, schemas.get_schema, "scratch.s", "SCHEMA_NOT_FOUND"),
        (catalogs.delete_catalog, catalogs.get_catalog, "scratch", "CATALOG_NOT_FOUND"),
    ]:
        await delete(name)
        with refused(exceptions.NotFoundException, code):
            await get(name)


async def check_open_source(url: str) -> None:
    async with open_source_client(url, "dummy-token") as client:
        await open_source_reads(client)
        await open_source_paging(client)
        await open_source_writes(client)
    async with open_source_client(url, "dummy-wrong") as client:
        with refused(exceptions.UnauthorizedException, "UNAUTHENTICATED"):
            await uc.CatalogsApi(client).list_catalogs()


def workspace(url: str, auth_type: str, **credentials: Any) -> WorkspaceClient:
    # With a named auth_type and a host, the SDK tries no other source of credentials.
    config = Config(
        host=url,
        auth_type=auth_type,
        retry_timeout_seconds=5,
        http_timeout_seconds=10,
        **credentials,
    )
    return WorkspaceClient(config=config)


def databricks_reads(client: Any) -> None:
    same(names(client.catalogs.list()), ["analytics", "shop", "system"])
    shop = client.catalogs.get("SHOP")
    same((shop.full_name, shop.securable_type), ("shop", dbx.SecurableType.CATALOG))
    same((shop.owner, shop.properties), ("commerce-team", {"tier": "gold"}))
    assert shop.metastore_id
    same(names(client.schemas.list("shop")), ["bulk", "ml", "sales"])
    same(client.schemas.get("shop.sales").full_name, "shop.sales")

    listed = {it.name: it for it in client.tables.list("shop", "sales")}
    same(sorted(listed), SALES)
    check_orders(listed["orders"], dbx)
    check_orders(client.tables.get("shop.sales.orders"), dbx)
    same(listed["big_orders"].table_type, dbx.TableType.VIEW)
    assert not any(it.table_constraints for it in listed.values())
    primary, _, foreign = client.tables.get("shop.sales.order_lines").table_constraints
    same(primary.primary_key_constraint.child_columns, ["order_id", "line_no"])
    same(foreign.foreign_key_constraint.parent_table, "erp.stock.products")
    assert not any(it.view_dependencies for it in client.tables.list("analytics", "reports"))
    declared = client.tables.get("analytics.reports.refunds").view_dependencies
    same(declared.dependencies[0].table.table_full_name, "shop.sales.returns")

    same(names(client.volumes.list("shop", "sales")), ["invoices"])
    check_volume(client.volumes.read("shop.sales.invoices"), dbx)
    same(names(client.functions.list("shop", "sales")), ["add_tax"])
    sql = client.functions.get("shop.sales.add_tax")
    check_functions(sql, client.functions.get("shop.ml.jitter"), dbx)

    same(names(client.registered_models.list(catalog_name="shop", schema_name="ml")), ["churn"])
    same(client.registered_models.get("shop.ml.churn").owner, "ml-team")
    versions = client.model_versions
    same([it.version for it in versions.list("shop.ml.churn", max_results=2)], [1, 2, 3])
    same(versions.get("shop.ml.churn", 2).status, dbx.ModelVersionInfoStatus.READY)
    same(versions.get_by_alias("shop.ml.churn", "champion").version, 2)


def databricks_paging(client: Any) -> None:
    for asked in [None, 7, 250]:
        same(names(client.tables.list("shop", "bulk", max_results=asked)), BULK)
    # The typed call hides the pages, and always asks for them.
    query = {"catalog_name": "shop", "schema_name": "bulk"}
    page = client.api_client.do("GET", f"{PREFIX}/tables", query={**query, "max_results": 7})
    same(len(page["tables"]), 7)
    assert page["next_page_token"] not in BULK
    with refused(errors.InvalidParameterValue, "max_results"):
        client.api_client.do("GET", f"{PREFIX}/tables", query=query)


def databricks_writes(client: Any) -> None:
    inside = {"catalog_name": "scratch", "schema_name": "s"}
    column = dbx.ColumnInfo(
        name="id",
        type_text="bigint",
        type_name=dbx.ColumnTypeName.LONG,
        type_json=ID_JSON,
        position=0,
    )
    table = {
        "table_type": dbx.TableType.EXTERNAL,
        "data_source_format": dbx.DataSourceFormat.DELTA,
        "storage_location": "s3://scratch/t",
        "columns": [column],
    }
    volume = {"volume_type": dbx.VolumeType.MANAGED}
    for api, name, request, error in [
        (client.catalogs, "Scratch", {}, errors.BadRequest),
        (client.schemas, "S", {"catalog_name": "scratch"}, errors.BadRequest),
        (client.tables, "T", {**inside, **table}, errors.BadRequest),
        (client.volumes, "V", {**inside, **volume}, errors.ResourceAlreadyExists),
    ]:
        same(api.create(name=name, **request).name, name.lower())
        with refused(error, "ALREADY_EXISTS"):
            api.create(name=name, **request)

    same(client.schemas.update("scratch.s", properties={"b": "2"}).properties, {"b": "2"})
    with refused(errors.BadRequest, "SCHEMA_NOT_EMPTY"):
        client.schemas.delete("scratch.s")
    for api, get, name in [
        (client.volumes, client.volumes.read, "scratch.s.v"),
        (client.tables, client.tables.get, "scratch.s.t"),
        (client.schemas, client.schemas.get, "scratch.s"),
        (client.catalogs, client.catalogs.get, "scratch"),
    ]:
        api.delete(name)
        with refused(errors.NotFound, "DOES_NOT_EXIST"):
            get(name)


def check_databricks(url: str) -> None:
    client = workspace(url, "oauth-m2m", client_id="dummy-client", client_secret="dummy-secret")
    databricks_reads(client)
    databricks_paging(client)
    databricks_writes(client)
    with refused(errors.Unauthenticated, "UNAUTHENTICATED"):
        workspace(url, "pat", token="dummy-wrong").catalogs.get("shop")
    with refused(ValueError, "invalid_client"):
        wrong = workspace(url, "oauth-m2m", client_id="dummy-client", client_secret="dummy-wrong")
        wrong.catalogs.get("shop")


def isolate() -> None:
    """Keeps the clients from the caller's profiles, proxies and .netrc."""
    os.environ.clear()
    os.environ.update(NO_PROXY="*", NETRC=os.devnull, DATABRICKS_CONFIG_FILE=os.devnull)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flavor", choices=["open-source", "databricks"])
    parser.add_argument("url")
    arguments = parser.parse_args()
    if urlsplit(arguments.url).hostname != "127.0.0.1":
        parser.error("the URL must be on 127.0.0.1: this check creates and deletes objects")
    isolate()
    if arguments.flavor == "databricks":
        check_databricks(arguments.url)
    else:
        asyncio.run(check_open_source(arguments.url))
    print(f"{arguments.flavor}: ok")


if __name__ == "__main__":
    main()
