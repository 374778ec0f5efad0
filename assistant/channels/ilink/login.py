"""Signing in by a QR code."""

import asyncio
import unicodedata
from urllib.parse import urlsplit

from assistant.channels.base import Guide, Later, SignedOut
from assistant.channels.ilink import api

CODES = 3
PATIENCE_SECONDS = 480
PAUSE_SECONDS = 1.0
_SPENT = {"expired": "The code has expired.", "verify_code_blocked": "The number was wrong too often."}


async def scan(base_url: str, guide: Guide) -> dict[str, str]:
    """The bot's token, and the server that holds its account."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            for _ in range(CODES):
                code = await api.post(base_url, "get_bot_qrcode?bot_type=3", {"local_token_list": []})
                guide.show_code(code["qrcode_img_content"])
                found = await _follow(base_url, code["qrcode"], guide)
                if found:
                    return found
    except TimeoutError:
        raise SignedOut(f"The sign-in was not confirmed within {PATIENCE_SECONDS // 60} minutes.") from None
    raise SignedOut(f"None of {CODES} codes was confirmed.")


async def _follow(server: str, code: str, guide: Guide) -> dict[str, str] | None:
    query, previous = {"qrcode": code}, ""
    while True:
        try:
            answer = await api.get(server, "get_qrcode_status", query)
        except Later:  # gateways cut long polls short
            answer = {}
        match status := answer.get("status", "wait"):
            case "confirmed" if answer.get("bot_token"):
                return {"token": answer["bot_token"], "base_url": answer.get("baseurl") or server}
            case "confirmed" | "binded_redirect":
                raise SignedOut("WeChat gave no token. If a bot is already connected to this account, remove it first.")
            case "expired" | "verify_code_blocked":
                guide.tell(_SPENT[status])
                return None
            case "need_verifycode":
                question = "That did not match. The number" if "verify_code" in query else "The number on your phone"
                query["verify_code"] = unicodedata.normalize("NFKC", guide.ask(f"{question}:")).strip()
                continue
            case "scaned_but_redirect" if answer.get("redirect_host"):
                server = f"{urlsplit(server).scheme}://{answer['redirect_host']}"
            case "scaned":
                query.pop("verify_code", None)
                if previous != status:
                    guide.tell("Scanned. Confirm on your phone.")
                previous = status
        await asyncio.sleep(PAUSE_SECONDS)
