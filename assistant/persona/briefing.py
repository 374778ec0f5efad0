from assistant.persona import values as core


def values() -> str:
    return f"Your core values:\n{text}" if (text := core.current()) else ""
