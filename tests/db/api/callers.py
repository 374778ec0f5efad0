"""HTTP sessions that are answered by the ASGI application, in this process, with every request undone afterwards."""

import asyncio
import os
from io import BytesIO
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import transaction
from django.test import Client

with patch.dict(os.environ):  # it names the product's settings there
    from jarvis_project.asgi import application

ORIGIN = "http://localhost"
AGAINST_FORGERY = "a" * 32


async def _exchange(request):
    """The client leaves a stream of events once it has had the first of them."""
    url, sent, heard = urlsplit(request.url), [], asyncio.Event()
    body = request.body.encode() if isinstance(request.body, str) else request.body or b""
    unread = [{"type": "http.request", "body": body}]
    headers = {"Host": url.netloc, **request.headers}
    scope = {"type": "http", "method": request.method, "path": unquote(url.path), "query_string": url.query.encode()}
    scope["headers"] = [(name.lower().encode(), text.encode("latin-1")) for name, text in headers.items()]

    async def receive():
        return unread.pop() if unread else await heard.wait() and {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)
        if message.get("body"):
            heard.set()

    await application(scope, receive, send)
    headers = [(name.decode(), text.decode("latin-1")) for name, text in sent[0]["headers"]]
    content = BytesIO(b"".join(message.get("body", b"") for message in sent))
    return urllib3.HTTPResponse(content, headers, sent[0]["status"], preload_content=False)


class Caller(requests.Session):
    """Has a token, or a browser that `user` signed in to, or both."""

    def __init__(self, token="", user=None):
        super().__init__()
        self.trust_env, self.user = False, user
        cookies = {settings.CSRF_COOKIE_NAME: AGAINST_FORGERY}
        if user:
            (browser := Client()).force_login(user)
            cookies[settings.SESSION_COOKIE_NAME] = browser.session.session_key
        self.credentials = {"Cookie": "; ".join(map("=".join, cookies.items())), "X-CSRFToken": AGAINST_FORGERY}
        self.credentials |= {"Authorization": f"Bearer {token}"} if token else {}

    def send(self, request, **_):
        request.headers.update(self.credentials)
        with transaction.atomic():
            reply = async_to_sync(_exchange)(request)
            transaction.set_rollback(True)
        return self.adapters["http://"].build_response(request, reply)
