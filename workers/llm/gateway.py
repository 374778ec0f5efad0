"""The one retry layer: attempts on a model, then its fallbacks."""

import logging
import random
import threading
import time
from contextlib import closing
from dataclasses import replace
from typing import Any

from workers.llm import background, body, features, models, transport
from workers.llm.assembler import Assembler
from workers.llm.failures import Failure
from workers.llm.models import Model
from workers.llm.types import ContextOverflow, ModelError, Reply, Request, RetryLater, Stopped, Usage
from workers.llm.visible import OnText

QUICK_RETRIES = (0.25, 0.75, 2.0)  # seconds before each
LONGEST_PAUSE = 10  # a longer Retry-After is not worth a worker thread
DEFAULT_PARK = 30

log = logging.getLogger(__name__)


def complete(request: Request, *, stop: threading.Event, on_text: OnText | None = None) -> Reply:
    """Ask the request's model, then each fallback. Raises a ModelError, with the usage of the failed attempts.

    `on_text(offset, piece)` is called in this thread with the visible answer. A retry starts again at offset 0.
    """
    return Exchange(request, stop, on_text).run(models.chain(request.model, fall_back=request.fall_back))


class Exchange:
    """One request's way through a chain of models."""

    def __init__(self, request: Request, stop: threading.Event, on_text: OnText | None = None) -> None:
        self._request, self._stop, self._on_text = request, stop, on_text
        self._spent = Usage()

    def run(self, chain: list[Model]) -> Reply:
        try:
            return self._first_answer(chain)
        except ModelError as error:
            error.usage = self._spent
            raise

    def _first_answer(self, chain: list[Model]) -> Reply:
        reasons, waits = [], []
        for model in sorted(chain, key=lambda model: model.resting_until > time.monotonic()):
            try:
                return self._ask(model)
            except Failure as failure:
                reasons.append(failure.describe(model.name, model.api_key))
                log.warning("%s", reasons[-1])
                if failure.is_overflow:
                    raise ContextOverflow(reasons[-1]) from None
                if failure.is_transient:
                    waits.append(failure.retry_after or DEFAULT_PARK)
                    model.resting_until = time.monotonic() + (failure.retry_after or 0)
        raise RetryLater(" ".join(reasons), min(waits)) if waits else ModelError(" ".join(reasons))

    def _ask(self, model: Model) -> Reply:
        refused, delays = model.refused, list(QUICK_RETRIES)
        while True:
            sent = body.build(self._request, model, refused, stream=self._on_text is not None)
            try:
                reply = self._attempt(model, sent, json_actions=body.uses_json_mode(model, refused))
            except Failure as failure:
                if feature := _refused_feature(failure, model, sent, refused):
                    refused |= {feature}
                elif delays and _is_worth_a_pause(failure):
                    delay = delays.pop(0) * random.uniform(0.8, 1.2)
                    background.pause(max(delay, failure.retry_after or 0), self._stop)
                else:
                    raise
            else:
                model.refused |= refused  # only now is it proven that those features were the trouble
                return reply

    def _attempt(self, model: Model, sent: dict[str, Any], *, json_actions: bool) -> Reply:
        background.pause(0, self._stop)
        assembler = Assembler(self._request, model, sent, self._on_text, json_actions=json_actions)
        try:
            with closing(transport.send(model, sent, self._request.headers, self._stop)) as events:
                for event in events:
                    assembler.add(event)
            reply = assembler.reply()
        except (Failure, Stopped) as error:
            if assembler.started or isinstance(error, Stopped):  # a provider bills for a request that was abandoned
                self._spent += assembler.usage()
            raise
        if assembler.thoughts.began_inside:
            model.refused |= {"stream"}  # its reasoning looks like an answer until it ends
        return replace(reply, usage=self._spent + reply.usage)


def _refused_feature(failure: Failure, model: Model, sent: dict[str, Any], refused: frozenset[str]) -> str | None:
    if not failure.may_be_about_a_feature:
        return None
    return features.blamed(failure.detail, sent, keep=refused | ({"tools"} if model.tool_calls == "native" else set()))


def _is_worth_a_pause(failure: Failure) -> bool:
    return failure.is_transient and not failure.timed_out and (failure.retry_after or 0) <= LONGEST_PAUSE
