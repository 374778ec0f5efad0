"""Evidence recall: the mean share of a question's evidence that is among the first results."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from assistant.memory import actions, embeddings, recall
from assistant.models.memory import Memory
from jarvis_project import config
from orchestration.actions import accounts

TUNED_ON = 3
ADVERSARIAL = 5  # the category whose questions have no answer
RIDGE = 0.002


class Question(NamedTuple):
    user: User
    text: str
    evidence: set[int]  # memories' numbers; below 1 for a turn that the data names but does not have


def locomo(path: Path) -> None:
    talks = _talks(path)
    for name, questions in ("tuned on", talks[:TUNED_ON]), ("held out", talks[TUNED_ON:]):
        _report(f"LoCoMo, {name}", [question for talk in questions for question in talk], 10)


def chinese() -> None:
    lines = Path(__file__).with_name("chinese.tsv").read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t") for line in lines if not line.startswith("#")]
    user = _stored("chinese", [(text, None) for text, _ in pairs], Memory.Layer.KNOWLEDGE)
    questions = [Question(user, query, {number}) for number, (_, query) in enumerate(pairs, 1)]
    for limit in 1, 10:
        _report("Chinese", questions, limit)


def fit(path: Path) -> None:
    """Weights under which a softmax over each question's candidates gives most to its evidence."""
    cases, names = [], []
    for question in (question for talk in _talks(path)[:TUNED_ON] for question in talk):
        signs = recall.candidates(question.user, question.text, recall.LEADS, recall.PATIENCE_SECONDS)
        names = list(next(iter(signs.values())))
        wanted = np.array([number in question.evidence for number in signs]) / len(question.evidence)
        cases.append((np.array([list(each.values()) for each in signs.values()], float), wanted))
    weights = np.zeros(len(names))
    for _ in range(12):  # Newton's method, damped
        slope, curve = RIDGE * weights, RIDGE * np.eye(len(names))
        for table, wanted in cases:
            scores = table @ weights
            odds = np.exp(scores - scores.max())
            centred = table - (odds := odds / odds.sum()) @ table
            slope -= wanted @ centred / len(cases)
            curve += wanted.sum() * (centred.T * odds) @ centred / len(cases)
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1.0, 2 * float(np.sqrt(slope @ step)))
    print(json.dumps(dict(zip(names, weights.round(2).tolist(), strict=True)), indent=4))


def await_embedder(user: User) -> None:
    while not embeddings.nearest(user.pk, "ready?", 60) or Memory.objects.filter(embedded=False).exists():
        if not embeddings.EMBEDDER.process():
            raise SystemExit(embeddings.trouble() or "There is no embedder. Set JARVIS_EMBEDDING_MODEL.")
        time.sleep(1)


@contextmanager
def words_alone() -> Iterator[None]:
    model = config.current().embedding_model
    os.environ["JARVIS_EMBEDDING_MODEL"] = embeddings.OFF
    config.forget()
    yield
    os.environ["JARVIS_EMBEDDING_MODEL"] = model
    config.forget()


def _report(name: str, questions: list[Question], limit: int) -> None:
    with words_alone():
        by_words = _recall(questions, limit)
    fused = _recall(questions, limit)
    print(f"{name}, {len(questions)} questions, recall@{limit}: {by_words:.3f} by words, {fused:.3f} fused", flush=True)


def _recall(questions: list[Question], limit: int) -> float:
    return mean(
        sum(memory.number in evidence for memory in recall.search(user, text, limit)) / len(evidence)
        for user, text, evidence in questions
    )


def _talks(path: Path) -> list[list[Question]]:
    return [_talk(sample) for sample in json.loads(path.read_text(encoding="utf-8"))]


def _talk(sample: dict[str, Any]) -> list[Question]:
    talk, numbers = sample["conversation"], dict[str, int]()
    turns: list[tuple[str, datetime | None]] = []
    for sitting in filter(re.compile(r"session_\d+").fullmatch, talk):
        at = datetime.strptime(talk[f"{sitting}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[sitting]:
            turns.append((f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}", at))
            numbers[turn["dia_id"]] = len(turns)
    user = _stored(sample["sample_id"], turns, Memory.Layer.EPISODE)
    return [
        Question(user, each["question"], {numbers.get(turn, -place) for place, turn in enumerate(each["evidence"])})
        for each in sample["qa"]
        if each["category"] != ADVERSARIAL and each["evidence"]
    ]


def _stored(name: str, memories: list[tuple[str, datetime | None]], layer: str) -> User:
    user = User.objects.filter(username=name).first()
    if not user:
        with words_alone(), transaction.atomic():
            user = accounts.add_user(name)
            for text, at in memories:
                actions.remember(user, text, layer, source=Memory.Source.USER, at=at)
    await_embedder(user)
    return user
