from tests.gate.conftest import proxy, world  # noqa: F401
