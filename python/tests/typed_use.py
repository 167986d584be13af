"""Not run, but checked by mypy. An ignore that is not needed fails the check too."""

from typing_extensions import assert_type

from fleetcoord import AsyncClient, Client, Grant, results


def blocking(fleet: Client) -> None:
    grant = assert_type(fleet.select(arm_only=True, category="code"), Grant)
    fleet.report(grant.session, outcome="productive", reward=0.7)
    assert_type(fleet.tasks(only="ready"), list[results.Task])
    with fleet.session(agent="bob") as s:
        assert_type(s.work, results.Work | None)
        s.report(outcome="great")  # type: ignore[arg-type]
    fleet.select(catgory="code")  # type: ignore[call-arg]


async def with_asyncio(fleet: AsyncClient) -> None:
    async with fleet.claim("a", wait="5m") as held:
        assert_type(await held.report("noop"), results.ReportResponse | None)
