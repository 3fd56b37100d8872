"""The docs are checked like code: examples run, links lead somewhere, generated pages are current."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from stilltrue.demo.story import STORY, SURROUNDINGS
from tests.generated import DOCS, PAGES, commands

README = DOCS.parent / "README.md"
MARKDOWN = [README, *sorted(DOCS.rglob("*.md"))]
COMMANDS = re.compile(r"(?ms)(?<!<!-- not run -->\n)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")
GUIDES = [page for page in MARKDOWN if page.parent.name == "guides" or page.name == "start.md"]
MERGED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in MARKDOWN if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, page.name, "exec", dont_inherit=True), names)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_runs_and_prints_what_it_shows(page, tmp_path):
    """Each block of commands has to succeed. A text block after it has lines, or parts between `…`, of its output."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for commands_, shown in COMMANDS.findall(page.read_text("utf-8")):
        done = subprocess.run(["bash", "-ec", commands_], cwd=tmp_path, env=environment, text=True, **MERGED)
        assert done.returncode == 0, done.stdout
        for part in re.split("[\n…]", shown):
            assert " ".join(part.split()) in " ".join(done.stdout.split())


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in MARKDOWN[1:] if f"docs/{page.relative_to(DOCS)}" not in README.read_text("utf-8")
    ] == []


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "run `make docs`"


def test_every_command_has_an_example():
    assert [c.command_path for _, c in commands() if "stilltrue " not in (c.command.epilog or "")] == []


def test_the_schema_takes_good_records_and_refuses_bad_ones():
    validator = jsonschema.Draft202012Validator(json.loads((DOCS / "record.schema.json").read_text("utf-8")))
    for arrival in STORY + SURROUNDINGS:
        validator.validate(arrival.record)
    for bad in ({"fact": "x"}, {"type": "expired"}, {"kind": "galaxy", "scope": "org", "subject": "x", "fact": "x"}):
        assert not validator.is_valid(bad)
