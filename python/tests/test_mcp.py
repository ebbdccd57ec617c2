import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest
from conftest import serving
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def over_stdio(shop):
    command = StdioServerParameters(command=sys.executable, args=["-m", "isitright", "mcp", "--database", str(shop)])
    async with stdio_client(command) as streams:
        yield streams, "purchase", "cents", {}


@asynccontextmanager
async def over_http(_shop):
    with serving() as url:
        async with streamable_http_client(f"{url}/mcp") as streams:
            yield streams[:2], "orders", "quantity", {"task_id": "medium_aggregation_bug"}


async def use_each_tool(transport):
    async with transport as (streams, table, column, choice), ClientSession(*streams) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        assert [(tool.name, bool(tool.outputSchema)) for tool in tools] == [
            (own, True) for own in ("check", "lint", "cluster")
        ]

        async def answer(tool, **arguments):
            result = await session.call_tool(tool, arguments | choice)
            return result.content[0].text if result.isError else result.structuredContent

        above, from_on, negated = (
            f"SELECT id FROM {table} WHERE {own}" for own in (f"{column} > 7", f"{column} >= 7", f"NOT {column} <= 7")
        )
        checked = await answer("check", reference_sql=above, candidate_sql=from_on)
        shown = checked["counterexample"]
        assert (checked["status"], shown["expected"] != shown["actual"]) == ("COUNTEREXAMPLE_FOUND", True)
        assert len(json.dumps(checked)) < 1500
        assert (await answer("check", reference_sql=above, candidate_sql=negated))[
            "status"
        ] == "AGREEMENT_ON_TESTED_STATES"
        assert "nowhere" in (await answer("check", reference_sql=above, candidate_sql="SELECT nowhere"))["summary"]

        rising, falling = (f"SELECT id FROM {table} ORDER BY id {own}" for own in ("ASC", "DESC"))
        assert (await answer("check", reference_sql=rising, candidate_sql=falling))["status"] == "COUNTEREXAMPLE_FOUND"

        linted = await answer("lint", sql=f"SELECT id FROM {table} ORDER BY {column} LIMIT 1")
        assert [(own["kind"], bool(own["tables"])) for own in linted["warnings"]] == [("tie", True)]

        clustered = await answer("cluster", candidates=[from_on, above, "DROP TABLE t", negated])
        assert [own["members"] for own in clustered["clusters"]] == [[1, 3], [0]]
        assert (clustered["choice"], clustered["failed"]) == (1, [2])

        assert "unknown field `database`" in await answer("lint", sql=above, database="other.sqlite")
        assert "reference_sql" in await answer("check", candidate_sql=above)
        with pytest.raises(McpError, match="check, lint and cluster"):
            await answer("gold")


@pytest.mark.parametrize("transport", [over_stdio, over_http])
def test_the_official_client_lists_and_calls_each_tool(shop, transport):
    before = shop.read_bytes()
    asyncio.run(use_each_tool(transport(shop)))
    assert shop.read_bytes() == before
