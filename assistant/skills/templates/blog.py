"""Prints a blog's latest posts, its drafts, and how long it has been quiet."""

import re
from contextlib import suppress
from datetime import date

import project  # type: ignore[import-not-found]


def field(front: str, key: str) -> str:
    found = re.search(rf"(?m)^{key}[ \t]*[:=][ \t]*(.*)", front)
    return found[1].strip().strip("\"'") if found else ""


def day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text[:10])
    return None


pages = project.files(".md", ".markdown", ".html")
pages = [path for path in pages if {"content", "_posts", "_drafts"} & set(project.name(path).split("/"))]
posts, drafts = [], []
for path in (path for path in pages if path.stem != "_index"):
    found = re.match(r"(?s)\s*(---|\+\+\+)[ \t]*\n(.*?)\n\1", project.read(path))
    front = found[2] if found else ""
    title = field(front, "title")[:120] or project.name(path)
    dated = day(field(front, "date")) or day(path.name) or day(path.parent.name)
    if "_drafts" in path.parts or field(front, "draft").startswith("true") or field(front, "published") == "false":
        drafts.append(title)
    elif dated and dated <= project.NOW.date():
        posts.append((dated, title))

project.begin(pages)
posts.sort(reverse=True)
print(f"Posts: {len(posts)}", *(f"- {dated} {title}" for dated, title in posts[:5]), sep="\n")
if posts:
    print(f"Days since the last post: {(project.NOW.date() - posts[0][0]).days}")
print(f"Drafts: {'; '.join(drafts[:10]) or 'none'}")
