"""Walks a Unity Catalog server with unitycatalog-client, and prints all that it holds as JSON.

Usage: unity_rest_client.py URL TOKEN

It reads pages of two, and fails if a list and a get disagree. The keys are `KIND FULL_NAME`.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from unitycatalog import client as uc
from unitycatalog.client.exceptions import NotFoundException

Call = Callable[..., Awaitable[Any]]


async def every(call: Call, key: str, *parents: str, **named: str) -> AsyncIterator[Any]:
    token = None
    while True:
        page = await call(*parents, **named, max_results=2, page_token=token)
        assert len(getattr(page, key)) <= 2, page
        for item in getattr(page, key):
            yield item
        if not (token := page.next_page_token):
            return


async def walk(api: uc.ApiClient) -> dict[str, Any]:
    catalogs, schemas, tables = uc.CatalogsApi(api), uc.SchemasApi(api), uc.TablesApi(api)
    volumes, functions = uc.VolumesApi(api), uc.FunctionsApi(api)
    models, versions = uc.RegisteredModelsApi(api), uc.ModelVersionsApi(api)
    kinds: list[tuple[str, str, Call, Call]] = [
        ("table", "tables", tables.list_tables, tables.get_table),
        ("volume", "volumes", volumes.list_volumes, volumes.get_volume),
        ("function", "functions", functions.list_functions, functions.get_function),
        ("model", "registered_models", models.list_registered_models, models.get_registered_model),
    ]
    found: dict[str, Any] = {}

    def keep(key: str, listed: Any, got: Any) -> None:
        assert listed == got, f"{key} is listed as {listed}, but a get gives {got}"
        assert key not in found, f"{key} is listed twice"
        found[key] = json.loads(got.to_json())

    async def walk_schema(catalog: str, schema: str) -> None:
        for kind, key, list_all, get in kinds:
            async for item in every(list_all, key, catalog_name=catalog, schema_name=schema):
                name = f"{catalog}.{schema}.{item.name}"
                keep(f"{kind} {name}", item, await get(name))
            try:
                await get(f"{catalog}.{schema}.no_such_thing")
            except NotFoundException:
                continue
            raise AssertionError(f"a missing {kind} was found in {catalog}.{schema}")

    async for catalog in every(catalogs.list_catalogs, "catalogs"):
        keep(f"catalog {catalog.name}", catalog, await catalogs.get_catalog(catalog.name))
        async for schema in every(schemas.list_schemas, "schemas", catalog.name):
            keep(f"schema {schema.full_name}", schema, await schemas.get_schema(schema.full_name))
            await walk_schema(catalog.name, schema.name)

    all_models = (await models.list_registered_models()).registered_models
    assert {f"model {model.full_name}" for model in all_models} == {
        key for key in found if key.startswith("model ")
    }
    for model in all_models:
        async for version in every(versions.list_model_versions, "model_versions", model.full_name):
            got = await versions.get_model_version(model.full_name, version.version)
            keep(f"version {model.full_name} {version.version}", version, got)
    return found


async def main() -> None:
    url, token = sys.argv[1:]
    configuration = uc.Configuration(host=f"{url}/api/2.1/unity-catalog")
    async with uc.ApiClient(configuration, "Authorization", f"Bearer {token}") as api:
        print(json.dumps(await walk(api)))


if __name__ == "__main__":
    asyncio.run(main())
