"""What an agent is told to do: at first, after a rejection, and by message."""

from assistant.text import is_chinese
from orchestration.actions.plans import WRITTEN
from orchestration.models import Task
from orchestration.rows import update
from orchestration.rules.text import as_text, clip, fair_share
from workers import context
from workers.claims import Claim

REQUEST_AS_BACKGROUND = 4000
IN_CHINESE = " 除非另有要求，请用中文回答。"  # a small model otherwise takes up the language of its instructions
ISOLATED = "Your working folder is your own copy. Use relative paths. Its changes are merged once they are accepted."


def for_coordinator(claim: Claim) -> str:
    task = claim.task
    if claim.transcript.turns:
        return task.feedback
    if claim.notes.kinds:
        update(task, briefed_on=int(claim.notes.kinds))
    parts = [claim.notes.before, circumstances(task, small=claim.prompt.small), task.run.goal]
    if plan := claim.transcript.dictated(WRITTEN):
        results = as_text(plan.result)
        shown = context.excerpt(results, context.characters([results], claim.prompt.room() // 2), plan.id)
        parts.append(f"(The user's own plan for this has been carried out. Answer from its results: {shown})")
    return "\n\n".join(filter(None, [*parts, claim.notes.after]))


def for_worker(claim: Claim) -> str:
    task = claim.task
    if claim.transcript.turns:
        return "\n\n".join([*_inputs(claim, only_new=True), task.feedback, "Mend that; do not repeat what is done."])
    check = "" if claim.prompt.small else task.check_command  # a small model takes it for its task, and runs it
    parts = [
        circumstances(task, small=claim.prompt.small),
        f"The team is working on this request: {clip(task.run.goal, REQUEST_AS_BACKGROUND)}",
        task.agent.guidance,
        *_inputs(claim),
        f"Your task: {task.goal}",
        task.expected_evidence and f"It is not done until you have used: {', '.join(task.expected_evidence)}.",
        task.isolation and ISOLATED,
        check and f"It will be checked by running: {check}",
    ]
    return "\n\n".join(filter(None, parts))


def _inputs(claim: Claim, *, only_new: bool = False) -> list[str]:
    task = claim.task
    if not task.depends_on:
        return []
    upstream = list(Task.objects.filter(plan_id=task.plan_id, key__in=task.depends_on).order_by("position"))
    summaries = [source.summary for source in upstream]
    cap = fair_share([len(text) for text in summaries], context.characters(summaries, claim.prompt.room() // 2))
    inputs = [f"Result of task {source.key}:\n{context.excerpt(source.summary, cap, source.id)}" for source in upstream]
    told = [turn.message["content"] for turn in claim.transcript.turns if turn.message["role"] == "user"]
    return [text for text in inputs if not (only_new and any(f"{text}\n\n" in earlier for earlier in told[-1:]))]


def circumstances(task: Task, *, small: bool = False) -> str:
    profile = task.run.user.profile
    now = task.created_at.astimezone(profile.zone)
    language = f" The user's language is {profile.language}." if profile.language else ""
    language += IN_CHINESE if small and is_chinese(task.run.goal) else ""
    return f"(It is {now:%A %Y-%m-%d %H:%M} in {profile.zone.key}.{language})"
