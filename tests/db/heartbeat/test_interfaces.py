from orchestration.actions import accounts, runs


def bearer(name):
    return {"Authorization": f"Bearer {accounts.token_for(name)[1]}"}


def discover(heart):
    heart.write("a.md", "News.")
    [background] = heart.beat()
    return background, heart.user.discoveries.get()


def test_the_api_asks_for_consent_and_serves_each_user_their_own(heart, owner, client):
    mine, theirs = bearer(owner.username), bearer("guest")

    def post(path, /, headers=mine, **body):
        return client.post(f"/api/{path}", body, content_type="application/json", headers=headers)

    def get(path, headers=mine):
        return client.get(f"/api/{path}", headers=headers).json()

    folder = str(heart.folder)
    viewer = get(f"watches/terms?path={folder}")["viewer"]
    assert post("watches", path=folder).status_code == 409
    assert post("watches", theirs, path=folder, agreed_to=viewer).status_code == 403
    assert post("watches", path=folder, agreed_to=viewer).json()["state"] == "watching"
    _, found = discover(heart)

    assert [row["title"] for row in get("discoveries?today=true&unread=true")["results"]] == [found.title]
    assert get("status")["discoveries"] == {"today": 1, "unread_today": 1}
    assert get("status")["activity"] == {"requests": 0, "chores": 1}
    assert found.title in get("discoveries/briefing")["content"]
    assert get("discoveries", theirs)["results"] == get("watches", theirs)["results"] == []
    assert {post(f"discoveries/{found.pk}/{verb}", theirs).status_code for verb in ("ack", "act")} == {404}
    assert post(f"discoveries/{found.pk}/act").json()["goal"] == "Update section 5.3."
    assert get("discoveries?unread=true")["results"] == []


def test_background_runs_are_listed_apart_from_a_persons_requests(heart, owner, client):
    heart.watch()
    background, _ = discover(heart)
    own = runs.submit(owner, "Mine.")
    client.force_login(owner)
    for query, run in ("", own), ("?chores=true", background):
        assert [row["chore"] for row in client.get(f"/api/runs{query}").json()["results"]] == [run.chore]
        [conversation] = client.get(f"/api/conversations{query}").json()["results"]
        assert conversation["id"] == str(run.conversation_id)
    assert "Changes in paper" not in client.get("/runs").text
    assert "Changes in paper" in client.get("/runs?chores=true").text
    assert "Background work" in client.get(f"/runs/{background.id}").text


def test_the_console_watches_shows_text_as_text_and_acts(heart, owner, client):
    client.force_login(owner)
    viewer = client.get("/discoveries").context["viewer"]
    assert client.post("/watches/add", {"path": heart.folder, "agreed_to": "another"}).status_code == 409
    client.post("/watches/add", {"path": heart.folder, "agreed_to": viewer})
    heart.reports(title="<i>News</i>", content="[More](https://elsewhere.test)", importance=3, suggested_action="Do.")
    _, found = discover(heart)
    for page in client.get("/discoveries").text, client.get("/inbox").text:
        assert "&lt;i&gt;News" in page and 'href="https://elsewhere' not in page

    assert client.post(f"/discoveries/{found.pk}/act").url == f"/runs/{owner.runs.get(goal='Do.').id}"
    client.post("/discoveries/choose", {"at": "07:30"})
    assert 'value="07:30"' in client.get("/discoveries").text
    client.post("/admin/assistant/watch/", {"action": "unwatch", "_selected_action": owner.watches.get().pk})
    assert not owner.watches.exists()
