from assistant.persona import values as core
from orchestration.models import Run


def notes(run: Run) -> str:
    return ""


def values() -> str:
    return f"Your core values:\n{text}" if (text := core.current()) else ""
