"""Uses every tool with the official MCP client, over HTTP and through `tarn mcp`.

Usage: mcp_client.py URL TOKEN TARN_PROGRAM

The server is a fresh `tarn demo` with a worker and a chat model. It prints a line for each
transport and way of connecting, with the protocol revision that was agreed on.
"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

SCRIPT = "def fetch():\n    yield {'id': 1}\n    yield {'id': 2}\n"


@asynccontextmanager
async def connect(transport: str, mode: str) -> AsyncIterator[Client]:
    url, token, program = sys.argv[1:]
    if transport == "stdio":
        variables = {"TARN_URL": url, "TARN_TOKEN": token}
        command = StdioServerParameters(command=program, args=["mcp"], env=variables)
        async with Client(command, mode=mode) as client:
            yield client
        return
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


class Agent:
    """Sends only what a tool's schema allows, and keeps track of the tools it has not used."""

    def __init__(self, client: Client, schemas: dict[str, dict[str, Any]]) -> None:
        self.client = client
        self.schemas = schemas
        self.unused = set(schemas)

    async def attempt(self, tool: str, arguments: dict[str, Any], fails: bool) -> Any:
        Draft202012Validator.check_schema(self.schemas[tool])
        Draft202012Validator(self.schemas[tool]).validate(arguments)
        self.unused.discard(tool)
        result = await self.client.call_tool(tool, arguments)
        assert bool(result.is_error) == fails, (tool, result)
        return result.structured_content

    async def call(self, tool: str, /, **arguments: Any) -> Any:
        return await self.attempt(tool, arguments, fails=False)

    async def refused(self, tool: str, /, **arguments: Any) -> Any:
        return await self.attempt(tool, arguments, fails=True)


def names(entries: list[dict[str, Any]]) -> list[str]:
    return [entry["name"] for entry in entries]


async def read_catalog(agent: Agent) -> None:
    found = await agent.call("search", query="column:email")
    assert names(found["results"]) == ["shop.main.customers"], found
    first = await agent.call("browse", parent="shop.main", limit=4)
    rest = await agent.call("browse", parent="shop.main", page_token=first["next_page_token"])
    assert len(set(names(first["assets"] + rest["assets"]))) == 7, (first, rest)
    table = await agent.call("describe", name="shop.main.orders")
    assert names(table["columns"]) == ["id", "customer_id", "ordered_on"], table
    lineage = await agent.call("lineage", name="shop.main.order_totals", direction="upstream")
    assert lineage["edge_count"] == 3, lineage
    impact = await agent.call("impact", name="shop.main.products", column="price")
    assert "shop.main.revenue_by_country" in names(impact["assets"]), impact
    history = await agent.call("history", name="shop.main.orders")
    assert history["changes"][-1]["type"] == "added", history
    missing = await agent.refused("impact", name="shop.main.missing")
    assert missing["reason"] == "NOT_INDEXED" and "`search`" in missing["hint"], missing


async def land_data(agent: Agent, name: str) -> None:
    found = await agent.call("discover_source", message="Public holidays, from the Nager.Date API")
    assert found["reply"] and found["ready"] == bool(found["datasets"]), found

    await agent.call("create_pipeline", name=name, fields=[{"name": "id", "type": "bigint"}])
    await agent.call("update_pipeline", name=name, rules=["id > 0"], catalog=name)
    await agent.call("create_tap", name=name, script="def fetch(): 1 / 0", target_pipeline=name)
    assert not (await agent.call("test_tap", name=name))["passed"]
    await agent.call("update_tap", name=name, script=SCRIPT)
    assert (await agent.call("test_tap", name=name))["records"] == [{"id": 1}, {"id": 2}]
    run = await agent.call("run_tap", name=name, wait_seconds=50)
    assert run["state"] == "succeeded", run
    assert (await agent.refused("cancel_run", name=run["name"]))["reason"] == "RUN_ENDED"
    await agent.call("run_pipeline", name=name, filename="ids.csv", content="id\n3\n-4\n")
    assert (await agent.call("list_rejected_rows", name=name))["total"] == 1
    assert (await agent.call("sql", sql=f"SELECT sum(id) FROM {name}"))["rows"] == [["6"]]
    assert (await agent.call("get_pipeline", name=name))["last_run"]["state"] == "succeeded"
    assert name in names((await agent.call("list_pipelines"))["pipelines"])


async def manage_label(agent: Agent, name: str) -> None:
    await agent.call("set_catalog", tap=name, catalog=name)
    archive = (await agent.call("export_catalog", catalog=name))["archiveBase64"]
    restored = await agent.call(
        "restore_catalog", catalog=name, archive_base64=archive, mode="overwrite", confirm=name
    )
    assert restored["restored"] == [name, name], restored
    job = await agent.call("enable_catalog_ordered", catalog=name)
    assert (await agent.call("get_run", name=job["jobId"], wait_seconds=50))["state"] == "succeeded"
    order = await agent.call("catalog_enable_order", catalog=name)
    assert order["levels"][0]["taps"][0]["enabled"] and not order["job"]["active"], order

    await agent.call("rename_catalog", catalog=name, new_name="renamed")
    assert "renamed" in names((await agent.call("list_labels"))["labels"])
    await agent.call("delete_catalog", catalog="renamed")
    assert "label" not in await agent.call("get_tap", name=name)
    assert name in names((await agent.call("list_taps"))["taps"])


async def main() -> None:
    for transport in ["http", "stdio"]:
        # `auto` takes the newest revision, which has no handshake.
        for mode in ["auto", "legacy"]:
            async with connect(transport, mode) as client:
                tools = (await client.list_tools()).tools
                agent = Agent(client, {tool.name: tool.input_schema for tool in tools})
                await read_catalog(agent)
                if mode == "auto":
                    await land_data(agent, f"by_{transport}")
                    await manage_label(agent, f"by_{transport}")
                    assert not agent.unused, agent.unused
                print(transport, mode, client.protocol_version)


if __name__ == "__main__":
    anyio.run(main)
