"""At intervals, and whenever a test is due: read the folder, run tests and audits, and look for skills to draft."""

import base64
import json
import logging
import subprocess
import sys
from datetime import timedelta

from django.utils import timezone

from assistant.models.skills import Skill, SkillUse
from assistant.skills import folder, ideas, queries, trust
from jarvis_project.errors import Conflict
from orchestration.store.session import release_connection

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=10)  # a test that a crash cut off runs again after this


def run() -> None:
    owner = folder.owner()
    if owner:
        folder.refresh(owner)
    trust.settle(SkillUse.objects.all())
    for skill in Skill.objects.exclude(folder=""):
        local_only = queries.is_local_only(skill)
        if local_only != skill.local_only:
            Skill.objects.filter(pk=skill.pk).update(local_only=local_only)
    for skill in Skill.objects.filter(test_due_at__lte=timezone.now(), enabled=True).order_by("test_due_at"):
        if Skill.objects.filter(pk=skill.pk, test_due_at=skill.test_due_at).update(test_due_at=timezone.now() + LEASE):
            _test(skill)
    ideas.weigh()


def _test(skill: Skill) -> None:
    """In a process of its own, so that a worker at rest does not hold the MCP SDK for the sake of an audit."""
    try:
        files = {path: base64.b64encode(content).decode() for path, content in queries.files(skill).items()}
    except Conflict:
        return  # the new files have their own turn
    release_connection()
    examiner = [sys.executable, "-P", "-m", "tools.skills.examination"]
    done = subprocess.run(examiner, input=json.dumps(files), capture_output=True, text=True, errors="replace")
    if done.returncode:
        log.error("The test of the skill %s could not be run: %s", skill.name, done.stderr)
        return trust.tested(skill, "Its test could not be run. The worker's log says why.", [], ran=False)
    return trust.tested(skill, **json.loads(done.stdout))
