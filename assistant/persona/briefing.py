from assistant.persona import values as core


def values() -> str:
    text = core.current()
    return f"Your core values:\n{text}" if text else ""
