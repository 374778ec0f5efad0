"""The wording of notifications, in the user's language where there is one and otherwise in English."""

from assistant.models import Reminder

ENGLISH = {
    "late": "{text} (late: it was due {due})",
    "answer": "{text}\n\n{answer}",
    "failure": '"{text}" failed: {why}',
    "cancelled": '"{text}" was cancelled before it finished.',
    "waiting": '"{text}" is waiting for you: see run {run}.',
    "failing": 'Reminder {id}, "{text}", is paused after {count} failures in a row. Resume it once the cause is fixed.',
}
CHINESE = ENGLISH | {
    "late": "{text}（延迟送达，原定 {due}）",
    "failure": "“{text}”失败：{why}",
    "cancelled": "“{text}”在完成前被取消。",
    "waiting": "“{text}”正在等你处理，请查看运行 {run}。",
    "failing": "提醒 {id}“{text}”连续失败 {count} 次，已暂停。排除原因后可恢复。",
}


def word(notice: str, reminder: Reminder, **details: object) -> str:
    wording = CHINESE if reminder.user.profile.language.startswith("zh") else ENGLISH
    return wording[notice].format(text=reminder.text, id=reminder.pk, **details)
