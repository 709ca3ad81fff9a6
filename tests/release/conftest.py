import pytest

from tests.release.upgrade import SameRuns, Upgrade


@pytest.fixture
async def proxy(axonx):
    async with SameRuns(axonx) as proxy:
        yield proxy


@pytest.fixture
def old(proxy, world):
    world.slack.rate_limits = False
    return Upgrade(world, proxy)
