from orchestration.models.accounts import DailySpend, IdempotencyKey, Profile, Token
from orchestration.models.calls import Approval, FileChange, ToolCall, Turn
from orchestration.models.catalog import McpServer, Role, Tool
from orchestration.models.handoffs import Handoff
from orchestration.models.pulses import Pulse
from orchestration.models.remote import Assignment, RemoteAgent
from orchestration.models.retellings import Retelling
from orchestration.models.runs import Conversation, Event, Run
from orchestration.models.tallies import Tally
from orchestration.models.tasks import Agent, Round, Task, Worker
from orchestration.models.threads import Membership, Message, Thread
from orchestration.models.workspaces import Blob, Errand, Workspace

__all__ = [
    "Agent",
    "Approval",
    "Assignment",
    "Blob",
    "Conversation",
    "DailySpend",
    "Errand",
    "Event",
    "FileChange",
    "Handoff",
    "IdempotencyKey",
    "McpServer",
    "Membership",
    "Message",
    "Profile",
    "Pulse",
    "RemoteAgent",
    "Retelling",
    "Role",
    "Round",
    "Run",
    "Tally",
    "Task",
    "Thread",
    "Token",
    "Tool",
    "ToolCall",
    "Turn",
    "Worker",
    "Workspace",
]
