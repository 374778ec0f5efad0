"""WeChat's own ways, through its loopback stand-in, on a real Jarvis."""

from tests.support.chat.wechat import StandIn
from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import Service, until


def test_after_a_scan_a_refused_reminder_goes_out_late_with_the_next_reply():
    def script(ask):
        if "Remind me to stretch" in ask.messages[-1]["content"]:
            wechat.lapse("me")
            return call("create_reminder", text="Stretch", at="in 1 second")
        return say("Set." if ask.messages[-1]["role"] == "tool" else "Good morning.")

    with StandIn() as wechat, ScriptedModel(script) as model, Service(model.url) as jarvis:
        settings = [f"--set={key}={value}" for key, value in wechat.settings.items() if key != "token"]
        with jarvis.spawn("channel", "add", "wechat", *settings) as setup:
            wechat.say("me", "Hello")
            [refusal] = until(lambda: wechat.heard("me"), 60)
            _, dialogue = setup.communicate(f"{refusal.split()[-1]}\n\n", 60)
        assert setup.returncode == 0 and "█" in dialogue and "Fallback:" in dialogue

        before = len(wechat.heard("me"))
        wechat.say("me", "Remind me to stretch")
        until(lambda: [row["status"] for row in jarvis.rows("/api/deliveries") if row["text"] == "Stretch"] == ["held"])
        assert len(wechat.heard("me")) == before

        wechat.say("me", "I am back")
        until(lambda: wechat.heard("me")[-1].startswith("Good morning."))
        [reminder] = [text for text in wechat.heard("me") if text.startswith("Stretch")]
        assert "late" in reminder
