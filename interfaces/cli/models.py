"""Choosing a model: the presets, the test, and storing the choice."""

import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from interfaces.cli import prompts
from interfaces.cli.output import Failure, Json, note
from interfaces.daemon import launch, state
from jarvis_project import config
from jarvis_project.config import LOCAL_MODEL


class Preset(NamedTuple):
    label: str
    model: str
    key_variable: str = ""
    api_base: str = ""


_QWEN = "https://{}.aliyuncs.com/compatible-mode/v1"
PRESETS = {
    "openai": Preset("OpenAI", "openai/gpt-5.4-mini", "OPENAI_API_KEY"),
    "anthropic": Preset("Anthropic", "anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"),
    "gemini": Preset("Gemini", "gemini/gemini-3.8-flash", "GEMINI_API_KEY"),
    "deepseek": Preset("DeepSeek", "deepseek/deepseek-flash", "DEEPSEEK_API_KEY"),
    "qwen": Preset("Qwen, mainland China", "dashscope/qwen3.8-flash", "DASHSCOPE_API_KEY", _QWEN.format("dashscope")),
    "qwen-intl": Preset(
        "Qwen, international", "dashscope/qwen3.8-flash", "DASHSCOPE_API_KEY", _QWEN.format("dashscope-intl")
    ),
    "ollama": Preset("Ollama", "ollama_chat/llama3.1", api_base="http://127.0.0.1:11434"),
    LOCAL_MODEL: Preset("The local model, with no key", LOCAL_MODEL),
}


def probe(**model: str) -> Json:
    """`{ok, message}` from a real call to that model, or to the configured one."""
    return json.loads(launch.output("workers.probe", input=json.dumps(model)))


def adopt(model: str, api_base: str = "", api_key: str = "") -> None:
    """Store a hosted model, but only once it has answered."""
    note(f"Testing {model}…")
    verdict = probe(model=model, api_base=api_base, api_key=api_key)
    if not verdict["ok"]:
        raise Failure(f"{verdict['message'].rstrip('.')}. Nothing was stored.")
    note(verdict["message"])
    store(model, api_base, api_key)


def store(model: str, api_base: str = "", api_key: str = "") -> None:
    import tomlkit  # slow to import, and only needed here

    file = config.config_file().resolve()
    document = tomlkit.parse(file.read_text(encoding="utf-8-sig") if file.exists() else "")
    document["model"] = model
    for name, value in {"api_base": api_base, "api_key": api_key}.items():
        document.pop(name, None)  # at the top level it would win, and send the last provider's key to this one
        if value:
            document.setdefault("models", tomlkit.table(is_super_table=True)).setdefault(model, {})
            document["models"][model][name] = value
        else:
            document.get("models", {}).get(model, {}).pop(name, None)
    _replace(file, tomlkit.dumps(document))
    _warn_of_overrides()


def _replace(file: Path, content: str) -> None:
    config.home_folder()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as draft:  # mode 0600
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(file)


def _warn_of_overrides() -> None:
    variables = state.variables() | os.environ
    if names := [name for name in ("JARVIS_MODEL", "JARVIS_API_BASE", "JARVIS_API_KEY") if variables.get(name)]:
        note(f"This choice is overridden by {', '.join(names)}. Unset that, then run `jarvis rest`.", "yellow")


def local_needs() -> Json:
    return json.loads(launch.output("workers.local", "needs"))


def install_local(*, consented: bool) -> None:
    """Say what the local model needs, and download it unless it is here already."""
    needs = local_needs()
    if not needs["ready"] or not consented:
        note(_describe(needs), "")
    if not consented and not prompts.confirm("Use it?"):
        raise Failure("No model was chosen. Run `jarvis setup` to choose one.")
    if not needs["ready"] and launch.run("workers.local", "install", stdout=2, stderr=None).returncode:
        raise SystemExit(1)  # the installer has said why


def _describe(needs: Json) -> str:
    def size(key: str) -> str:
        return "an unknown amount" if needs[key] is None else f"{needs[key] / 1e9:.1f} GB"

    memory = f"{size('memory_bytes')} of memory (this machine has {size('total_memory_bytes')})"
    if needs["ready"]:
        return f"The local model, {needs['model']}, is installed. It needs {memory}."
    disk = f"{size('disk_bytes')} of disk ({size('free_disk_bytes')} free)"
    download = "" if needs["download_bytes"] == 0 else f" It downloads {size('download_bytes')}, once."
    return f"The local model, {needs['model']}, needs {disk} and {memory}.{download}"


def ensure(configured: str, *, local: bool) -> None:
    """Make sure that this home has a model to work with, offering one if it has none."""
    if local or configured == LOCAL_MODEL:
        install_local(consented=True)
        if not configured:
            store(LOCAL_MODEL)
    elif not configured:
        if not prompts.at_terminal():
            raise Failure("No model is set. Run `jarvis setup`, or add --local to download and use the local model.")
        _offer()


def _offer() -> None:
    note("No model is set yet. `jarvis setup` lists all the choices.", "")
    for preset in PRESETS.values():
        key = os.environ.get(preset.key_variable)
        if key and prompts.confirm(f"{preset.key_variable} is set. Store it, and use {preset.model} ({preset.label})?"):
            adopt(preset.model, preset.api_base, key)
            return
    install_local(consented=False)
    store(LOCAL_MODEL)
