"""The rows that roles and tools start from. What the owner has edited is never overwritten."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from orchestration.models import Role, Tool
from orchestration.rules.permissions import ANY_ROLE

ROLES: dict[str, dict[str, Any]] = {
    "coordinator": {
        "description": "Plans a job of several parts and hands them out.",
        "category": "coordination",
        "tags": ["planning"],
        "may_spawn": [ANY_ROLE],
    },
    "executor": {
        "description": "Writes and edits files, runs commands and adds to-dos.",
        "category": "execution",
        "tags": ["writing", "coding"],
        "may_spawn": ["executor", "retriever", "analyst"],
    },
    "scheduler": {
        "description": "Sets and changes reminders and to-dos.",
        "category": "execution",
        "tags": ["time"],
    },
    "retriever": {
        "description": "Reads files and searches the web and the forum.",
        "category": "research",
        "tags": ["search"],
    },
    "analyst": {
        "description": "Compares, reasons and drafts from what it is given.",
        "category": "research",
        "tags": ["reasoning"],
    },
    "verifier": {
        "description": "Judges finished work against the request and the receipts.",
        "category": "verification",
        "tags": ["review"],
    },
}


@transaction.atomic
def seed_roles() -> None:
    for name, fields in ROLES.items():
        Role.objects.get_or_create(name=name, defaults=fields)


def equip(role: Role) -> None:
    """Give a new role what any agent needs in order to be honest about being stuck."""
    role.tools.add(*Tool.objects.filter(name__in=["ask_user", "report_failure", "read_result"]))


@transaction.atomic
def register_tool(name: str, description: str, parameters: Any, roles: Iterable[str], **permissions: Any) -> None:
    from_code = {"description": description, "parameters": parameters}
    tool, new = Tool.objects.update_or_create(name=name, defaults=from_code, create_defaults=from_code | permissions)
    if new:
        tool.roles.add(*Role.objects.filter(name__in=roles))
