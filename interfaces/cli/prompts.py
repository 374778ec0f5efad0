"""Reading a person's replies, from a terminal or a pipe. Each function raises EOFError when nobody is there."""

import getpass
import sys
import termios

from interfaces.cli.output import err, text


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str, default: str = "") -> str:
    if at_terminal():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed before the question does not answer it
    err.print(text(f"{question} [{default}]: " if default else f"{question} ", "bold"), end="", soft_wrap=True)
    reply = sys.stdin.readline() if sys.stdin else ""
    if not reply or not at_terminal():
        err.print()
    if not reply:
        raise EOFError
    return reply.strip() or default


def confirm(question: str) -> bool:
    while (reply := ask(f"{question} [y/N]").lower()) not in ("y", "yes", "n", "no", ""):
        pass
    return reply.startswith("y")


def secret(question: str) -> str:
    if not at_terminal():
        return ask(question)
    try:
        return getpass.getpass(f"{question} ")
    except (KeyboardInterrupt, EOFError):
        err.print()
        raise
