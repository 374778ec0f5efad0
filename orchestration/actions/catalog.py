"""The rows that roles and tools start from. What the owner has edited is never overwritten."""

from collections.abc import Iterable, Mapping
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
def register_tools(offered: Mapping[Tool, Iterable[str]]) -> None:
    """Store each tool with the roles that start with it. A known one takes only its description and parameters."""
    known = Tool.objects.in_bulk([tool.name for tool in offered])
    new = [tool for tool in offered if tool.name not in known]
    Tool.objects.bulk_create(new, ignore_conflicts=True)  # another worker may be starting too
    roles = set(Role.objects.values_list("name", flat=True))
    Grant = Role.tools.through
    grants = [Grant(tool=tool, role_id=role) for tool in new for role in offered[tool] if role in roles]
    Grant.objects.bulk_create(grants, ignore_conflicts=True)
    for tool in offered:
        if tool.definition != known.get(tool.name, tool).definition:
            tool.save(update_fields=["description", "parameters", "edited_at"])
