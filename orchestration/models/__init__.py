from orchestration.models.accounts import DailySpend, IdempotencyKey, Profile, Token
from orchestration.models.calls import Approval, FileChange, ToolCall, Turn
from orchestration.models.catalog import Role, Tool
from orchestration.models.runs import Conversation, Event, Run
from orchestration.models.tasks import Agent, Round, Task, Worker
from orchestration.models.threads import Membership, Message, Thread

__all__ = [
    "Agent",
    "Approval",
    "Conversation",
    "DailySpend",
    "Event",
    "FileChange",
    "IdempotencyKey",
    "Membership",
    "Message",
    "Profile",
    "Role",
    "Round",
    "Run",
    "Task",
    "Thread",
    "Token",
    "Tool",
    "ToolCall",
    "Turn",
    "Worker",
]
