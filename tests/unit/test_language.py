import pytest

from assistant.text import is_chinese


@pytest.mark.parametrize(
    ("request_", "chinese"),
    [
        ("日本的首都是哪里？", True),
        ("读一下 flat.md 和 house.md，写到 summary.md", True),
        ("What does 你好 mean?", False),
        ("東京都の人口は何人ですか", False),
        ("", False),
    ],
)
def test_a_request_is_chinese_if_most_of_its_words_are(request_, chinese):
    assert is_chinese(request_) is chinese
