import pytest

from interfaces.cli import plan_file
from interfaces.cli.output import Failure


def read(tmp_path, text, name="plan.yaml"):
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return plan_file.read(tmp_path / name)


@pytest.mark.parametrize(
    "text", ["no", "on", "Yes", "1.10", "007", "0x1F", "1_000", "12:30", "2024-01-02", "1e3", "测试"]
)
def test_text_is_read_as_it_was_typed(tmp_path, text):
    assert read(tmp_path, f"id: {text}\narguments:\n  {text}: {text}\n") == {"id": text, "arguments": {text: text}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_never_taken_for_another_encoding(tmp_path, encoding):
    (tmp_path / "plan.yaml").write_text("goal: Ravi 👨‍🔧 ✅", encoding=encoding)
    assert plan_file.read(tmp_path / "plan.yaml") == {"goal": "Ravi 👨‍🔧 ✅"}


def test_arguments_keep_plain_numbers_and_truth_values(tmp_path):
    plan = read(tmp_path, 'id: true\narguments: {a: [30, -1.5, true, "30", "true", null]}\n')
    assert plan == {"id": "true", "arguments": {"a": [30, -1.5, True, "30", "true", None]}}
    assert read(tmp_path, '{"ids": [1.10, 1.1]}', "plan.json") == {"ids": ["1.10", 1.1]}


def test_a_task_may_override_the_keys_that_it_merges(tmp_path):
    plan = read(tmp_path, "tasks:\n- &first {id: a, role: analyst}\n- {<<: *first, id: b}\n")
    assert plan["tasks"][1] == {"id": "b", "role": "analyst"}


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("tasks:\n- id: a\n  check: x\n  check: y\n", "plan.yaml", "line 4: the key 'check' is given twice"),
        ("goal:\xa0a\ntasks: []\n", "plan.yaml", "Line 1 has a no-break space at column 6"),
        ("goal：写报告\n", "plan.yaml", "Line 1 has a fullwidth colon at column 5"),
        ("```yaml\ngoal: a\n```\n", "plan.yaml", "Line 1 is a Markdown fence"),
        ('{"goal": "a", "goal": "b"}', "plan.json", "the key 'goal' is given twice"),
        ("goal: a\ncheck: ! grep TODO a.py\n", "plan.yaml", "line 2: put quotes"),
        ("check: !ls\n", "plan.yaml", "line 1: put quotes"),
        ("goal: {{name}}\n", "plan.yaml", "line 1: a key must be text"),
        ("goal: &a [*a]\n", "plan.yaml", "recursion"),
        ("", "plan.yaml", "not a plan"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, text, name, cause):
    with pytest.raises(Failure, match=cause):
        read(tmp_path, text, name)
