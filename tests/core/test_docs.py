import re
from pathlib import Path

from rehue.settings import TABLE

ROOT = Path(__file__).parents[2]


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["picture"].shape == (240, 320, 3)


def settings_table():
    def values(setting):
        numbers = "{:g} to {:g}".format(*setting.range)
        return {"number": numbers, "choice": ", ".join(setting.choices)}.get(setting.kind, setting.kind)

    rows = [f"| `{s.id}` | {s.label} | {values(s)} | {s.default} | {s.help} |" for s in TABLE]
    return "\n".join(["| Id | In a host | Values | Default | What it does |", "|---|---|---|---|---|", *rows])


def test_the_settings_page_holds_the_current_table():
    assert settings_table() in (ROOT / "docs/settings.md").read_text(), f"paste this:\n{settings_table()}"


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
