"""Skills, and the page on which a person reviews one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, re_path
from django.utils.translation import gettext_lazy

from assistant.models.skills import Skill
from assistant.skills import actions, queries, trust
from interfaces.console.pages import command, go, page, paged, user_of

LOOKS = {
    "broken": (gettext_lazy("Cannot load"), "bad"),
    "sandbox": (gettext_lazy("In the sandbox"), ""),
    "review": (gettext_lazy("Awaits review"), "warn"),
    "probation": (gettext_lazy("On probation"), "active"),
    "trusted": (gettext_lazy("Trusted"), "good"),
}


def _dressed(skill: Skill) -> Skill:
    words, tone = LOOKS[skill.state]
    vars(skill).update(words=words, tone=tone, local_only=queries.is_local_only(skill), needed=trust.SUCCESSES_NEEDED)
    return skill


@page
def list_skills(request: HttpRequest) -> HttpResponse:
    shown = paged(request, actions.listed(user_of(request)))
    return render(request, "console/skills.html", shown | {"rows": list(map(_dressed, shown["rows"]))})


@page
def show_skill(request: HttpRequest, id: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(status=204)  # a refresh must not put another hash behind the button of one who is reading
    skill = actions.current(user_of(request), int(id))
    return render(request, "console/skill.html", {"skill": _dressed(skill), "files": queries.for_review(skill)})


@command
def change_skill(request: HttpRequest, id: str, verb: str) -> HttpResponse:
    user, key = user_of(request), int(id)
    if verb == "approve":
        actions.approve(user, key, request.POST.get("hash", ""))
    elif verb == "test":
        actions.retest(user, key)
    elif verb == "remove":
        actions.remove(user, key)
    else:
        actions.switch(user, key, enabled=verb == "enable")
    return go(request, "/skills")


urlpatterns: list[URLPattern] = [
    path("skills", list_skills),
    re_path(r"^skills/(?P<id>[0-9]{1,18})$", show_skill),
    re_path(r"^skills/(?P<id>[0-9]{1,18})/(?P<verb>approve|enable|disable|test|remove)$", change_skill),
]
