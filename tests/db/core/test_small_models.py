import jsonschema
import pytest

from orchestration.actions import runs
from workers.prompt import Prompt
from workers.transcript import Transcript


@pytest.mark.parametrize(("role", "allowed"), [("executor", True), ("analyst", False)])
def test_a_small_model_can_expect_of_a_role_only_its_own_tools(owner, configure, role, allowed):
    configure(model="local")
    root = runs.submit(owner, "Write it.").tasks.get()
    root.turns.create(position=0, message={"role": "user", "content": "Write it."})
    request, _ = Prompt(root).build(Transcript(root), must_call=False)
    [plan] = [tool["function"]["parameters"] for tool in request.tools if tool["function"]["name"] == "collaborate"]

    task = {"id": "a", "goal": "Write it.", "role": role, "depends_on": [], "expected_evidence": ["write_file"]}

    assert jsonschema.Draft202012Validator(plan).is_valid({"tasks": [task, task]}) == allowed
