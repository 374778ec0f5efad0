"""How deep JSON from a model or a tool may be. The encoders that store it give up at about 250 levels."""

from typing import Any

DEEPEST = 100


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        level = [each for each in level if isinstance(each, dict | list)]
        if not level:
            return False
        level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
    return True
