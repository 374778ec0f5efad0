"""Requests and their failures, which mostly come as HTTP 200."""

import base64
import secrets
from typing import Any

from assistant.channels import web
from assistant.channels.base import Later, SignedOut

Json = dict[str, Any]

POLL_SECONDS = 40.0  # the server holds one for 35
NOT_NOW, EXPIRED = -2, -14
_CLIENT = {"iLink-App-Id": "bot", "iLink-App-ClientVersion": str(0x020403)}
_BASE_INFO = {"channel_version": "2.4.3", "bot_agent": "Jarvis/1"}


class Refused(Later):
    def __init__(self, code: int, said: str) -> None:
        super().__init__(f"WeChat answered with error {code}. {said}".strip())
        self.code = code


async def post(base_url: str, path: str, body: Json, *, token: str = "", seconds: float = 15) -> Json:
    nonce = base64.b64encode(str(secrets.randbits(32)).encode()).decode()
    headers = _CLIENT | {"AuthorizationType": "ilink_bot_token", "X-WECHAT-UIN": nonce}
    if token:
        headers["Authorization"] = f"Bearer {token}"
        body = body | {"base_info": _BASE_INFO}
    return _checked(*await web.call("POST", _url(base_url, path), seconds, headers=headers, json=body))


async def get(base_url: str, path: str, query: dict[str, str]) -> Json:
    return _checked(*await web.call("GET", _url(base_url, path), POLL_SECONDS, headers=_CLIENT, params=query))


def _url(base_url: str, path: str) -> str:
    return f"{base_url.rstrip('/')}/ilink/bot/{path}"


def _checked(status: int, answer: Json) -> Json:
    codes = [code for code in (answer.get("ret"), answer.get("errcode"), status != 200 and status) if code]
    if EXPIRED in codes:
        raise SignedOut("WeChat has signed the bot out. Its code must be scanned again.")
    if codes:
        raise Refused(codes[0], str(answer.get("errmsg") or ""))
    return answer
