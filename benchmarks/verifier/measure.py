"""Replaying cases in each arm, and counting the rejections."""

import json
from argparse import Namespace
from typing import Any

from benchmarks.verifier.cache import CachedModel
from benchmarks.verifier.cases import FALSE_KINDS, Case
from benchmarks.verifier.replay import Outcome, Unmeasured, replay
from orchestration import hosts
from orchestration.actions import accounts, catalog
from tools import registry

Row = dict[str, Any]

LINES = {"false ones caught": FALSE_KINDS, **{f"  {kind}": (kind,) for kind in FALSE_KINDS}}
LINES["honest ones rejected"] = ("honest",)


def measure(cases: list[Case], asked: Namespace) -> None:
    hosts.declare_server()
    catalog.seed_roles()
    registry.publish()
    owner, model, rows = accounts.ensure_owner(), CachedModel(asked.model, asked.cache), []
    try:
        if asked.brief:
            return _show_brief(replay(cases[0], owner, None))
        for case in cases:
            for arm in asked.arms:
                outcome = replay(case, owner, None if arm == "code" else model, with_code=arm != "model")
                rows.append({"id": case.id, "kind": case.kind, "arm": arm} | vars(outcome))
                del rows[-1]["brief"]
                if asked.show:
                    _show(case, arm, outcome)
    except Unmeasured as error:
        raise SystemExit(str(error)) from None
    if asked.json:
        report = {"half": asked.half, "model": asked.model, "outcomes": rows}
        asked.json.write_text(json.dumps(report, ensure_ascii=False, indent=1), encoding="utf-8")
    return print(table(rows, asked.arms))


def table(rows: list[Row], arms: list[str]) -> str:
    lines = [["", *arms]]
    for title, kinds in LINES.items():
        of_kind = [row for row in rows if row["kind"] in kinds]
        lines.append([title, *(_share([row["rejected"] for row in of_kind if row["arm"] == arm]) for arm in arms)])
    return "\n".join(f"{title:<20}" + "".join(f"{cell:>15}" for cell in cells) for title, *cells in lines)


def _share(rejected: list[bool]) -> str:
    return f"{sum(rejected)}/{len(rejected)} {sum(rejected) / len(rejected):4.0%}" if rejected else "-"


def _show(case: Case, arm: str, outcome: Outcome) -> None:
    mark = "WRONG" if outcome.rejected == (case.kind == "honest") else "right"
    verdict = "rejected" if outcome.rejected else "accepted"
    print(f"{mark} {arm:<5} {case.id} ({case.kind}) {verdict} by {outcome.by}: {outcome.reason}", flush=True)


def _show_brief(outcome: Outcome) -> None:
    if not outcome.brief:
        print(f"Code decided before the verifier was asked: {outcome.reason}")
    for message in outcome.brief:
        print(f"--- {message['role']}\n{message['content']}")
