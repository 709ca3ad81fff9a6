from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "axonx_bot"


def test_no_two_modules_have_one_name():
    names = Counter(path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []
