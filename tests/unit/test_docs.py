import re
import tomllib
from pathlib import Path

import pytest

from jarvis_project.config import Config

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_is_in_the_manual():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in Config.model_fields if f"`{name}`" not in page] == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", ["configuration.md", "models.md"])
def test_example_settings_are_accepted(name):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S)[1]
    assert Config.model_validate(tomllib.loads(example)).model
