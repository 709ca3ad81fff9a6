from tests.approvals.conftest import proxy, world  # noqa: F401
