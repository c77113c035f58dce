"""Builds a feature through `nomarmy mcp` with the official MCP client, which checks each reply against its schema."""

import asyncio
import os

from mcp import ClientSession, StdioServerParameters, stdio_client


async def coordinate(session):
    async def call(tool, **arguments):
        result = await session.call_tool(tool, arguments)
        assert not result.is_error, result
        print(tool, result.structured_content)
        return result.structured_content

    run = (await call("run_start", name="Refunds"))["id"]

    async def job(**arguments):
        return await call("local_worker", run_id=run, **arguments)

    async def integrate(reply):
        return await call("integrate", job_ids=[reply["id"][-6:]], into="main")

    tests = await job(task="Refuse negative refunds", mode="tests", agent="anthropic")
    assert (tests["verdict"], tests["gate"]) == ("accept", "awaits-implementation")
    assert "tests_from" in tests["next"] and tests["changedFiles"] == ["tests/negative_test.sh"]
    assert not (await integrate(tests))["integrated"]

    cheat = await job(tests_from=tests["id"], agent="openai", repair=0)
    assert cheat["verdict"] == "blocked" and "frozen-test-changed" in cheat["remedies"]
    assert not (await integrate(cheat))["integrated"]

    met = await job(tests_from=tests["id"], agent="openai")
    assert met["rounds"] == ["blocked", "accept"] and met["turns"] == 4 and met["usd"] > 0
    status = await call("local_worker_status", job_id=met["id"], transcript=True)
    assert any(entry.startswith("call run") for entry in status["transcript"])

    other = await job(task="Default to zero", agent="router")
    assert (await integrate(other))["integrated"]
    refused = await integrate(met)
    assert not refused["integrated"] and "conflicts in refund.sh" in refused["refusal"]["reason"]

    resolved = await job(continue_from=met["id"], base_ref="main")
    assert resolved["verdict"] == "accept" and resolved["changedFiles"] == ["refund.sh", "tests/negative_test.sh"]
    assert (await integrate(resolved))["integrated"]
    assert (await call("run_finish", run_id=run))["gated"] == []


async def main():
    server = StdioServerParameters(command="nomarmy", args=["mcp", "--sandbox", "local"], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await coordinate(session)


asyncio.run(main())
