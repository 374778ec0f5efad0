from orchestration.models import Run


def notes(run: Run) -> str:
    return ""
