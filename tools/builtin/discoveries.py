from typing import Annotated

from pydantic import Field

from assistant.heartbeat import weighing
from tools.base import BACKGROUND_REPORT, Context, tool


@tool(**BACKGROUND_REPORT)
def report_discovery(
    context: Context,
    title: Annotated[str, Field(description="The news, in one short line")],
    content: Annotated[str, Field(description="Two or three sentences: what is new, and what follows from it")],
    importance: Annotated[int, Field(ge=0, le=5, description="0: not worth telling. 3: useful. 5: urgent")],
    suggested_action: Annotated[str, Field(description="One next step, as a request to an assistant")] = "",
) -> str:
    """Tell the user what you found."""
    return weighing.report(context.run, title, content, importance, suggested_action)
