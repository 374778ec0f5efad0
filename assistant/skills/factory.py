"""Drafting skills: from a project's template, or from a background run's report. A draft earns trust like any other."""

import ast
import json
from importlib.resources import files
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import slugify

from assistant.models.skills import Skill, SkillIdea
from assistant.skills import actions, folder, manifest, templates
from jarvis_project import config
from jarvis_project.errors import Refused
from orchestration.store.rows import update
from texts.display import visible

if TYPE_CHECKING:
    from assistant.models.projects import Project

REPORT = "scripts/report.py"
INSTRUCTIONS = """Call run_skill with this skill's name and nothing else. It reads the project's folder as it is now.
Answer from its result, in the user's language: {answer} Add nothing that the result does not show."""


class Template(NamedTuple):
    script: str
    suffix: str
    description: str
    answer: str
    triggers: tuple[str, ...]
    sample: dict[str, str]  # the folder that its test builds
    expected: tuple[str, ...]  # what the report on that folder must hold


PAPER = Template(
    "paper.py",
    "paper-tracker",
    "Reports the progress of the paper {name}: its sections, open TODOs and last edit. 论文进度。",
    "name each section with its length, then the last edit.",
    ("paper", "thesis", "paper progress", "论文", "论文进度"),
    {"main.tex": "\\documentclass{article}\n\\section{Tides}\n\\input{more}", "more.tex": "\\section{方法}\nOne two."},
    ("Tides", "方法 (2 words)", "Last edit"),
)
BLOG = Template(
    "blog.py",
    "blog-nudger",
    "Reports on the blog {name}: its latest posts, its drafts and how long it has been quiet. 博客更新。",
    "say how long ago the last post was, and suggest a draft to finish.",
    ("blog", "last post", "博客", "博文"),
    {"content/a.md": '+++\ntitle = "Tides"\ndate = 2020-01-02\n+++', "_drafts/b.md": "---\ntitle: 草稿\n---"},
    ("2020-01-02 Tides", "Drafts: 草稿", "Last edit"),
)
GENERAL = Template(
    "general.py",
    "tracker",
    "Reports the state of the project {name}: recent edits and open items. 项目进度。",
    "say what was edited last and when, then the open items.",
    ("project status", "project progress", "项目进度", "项目状态"),
    {"README.md": "- [ ] Chart the tides\n- [x] Begin"},
    ("Open items: 1", "Chart the tides", "Last edit"),
)
BY_KIND = {"latex": PAPER, "zola": BLOG, "hugo": BLOG, "jekyll": BLOG}


@transaction.atomic
def draft_for_project(project: "Project") -> Skill | None:
    """The project's skill, drafted unless it has one. None if its user may have no more."""
    user, template = project.user, BY_KIND.get(project.kind, GENERAL)
    drafted = user.skills.filter(origin=Skill.Origin.PROJECT, folder=project.path)
    skill = drafted.filter(name__contains=template.suffix).first()
    if skill or user.skills.count() >= folder.MOST_SKILLS:
        return skill
    title = " ".join(visible(project.name).split())[:100]
    name = _free_name(user, f"{slugify(title)[:40]}-{template.suffix}")
    triggers = (word.replace(",", " ") for word in (title, *template.triggers, *project.triggers) if len(word) > 1)
    instructions = INSTRUCTIONS.format(answer=template.answer)
    metadata = {"script": REPORT, "triggers": visible(", ".join(dict.fromkeys(triggers)))}
    # The project's own words go in as data, so no character in them can become code.
    made = {
        manifest.MANIFEST: manifest.compose(name, template.description.format(name=title), instructions, **metadata),
        "assets/project.json": _json({"name": title, "path": project.path}),
        REPORT: _source(template.script),
        "scripts/project.py": _source("project.py"),
        "tests/test_report.py": _source("check.py"),
        "tests/sample.json": _json({"files": template.sample, "expected": template.expected}),
    }
    local_only = project.local_only
    return actions.add(user, made, name, origin=Skill.Origin.PROJECT, folder=project.path, local_only=local_only)


def draft_for_idea(
    idea: SkillIdea, name: str, description: str, instructions: str, triggers: str, script: str, test: str
) -> Skill:
    name = _free_name(idea.user, name)
    made = {manifest.MANIFEST: manifest.compose(name, description, instructions, triggers=triggers)}
    if not instructions.strip():
        raise Refused("Give the instructions: the steps to follow.")
    if script.strip():
        made |= {"scripts/run.py": _python(script, "script"), "tests/test_run.py": _python(test, "test")}
    update(idea, open=False)
    return actions.add(idea.user, made, name, origin=idea.origin, local_only=idea.model == config.LOCAL_MODEL)


def _python(source: str, what: str) -> bytes:
    try:
        if not ast.parse(source).body:
            raise Refused("A script needs a test that runs scripts/run.py and checks what it prints.")
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Refused(f"The {what} is not Python: {error}. Give the code alone.") from None
    return source.encode()


def _free_name(user: User, wish: str) -> str:
    stem = slugify(wish.replace("_", " "))[:60].strip("-") or "skill"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not actions.is_taken(user, name))


def _source(name: str) -> bytes:
    return (files(templates) / name).read_bytes()


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"
