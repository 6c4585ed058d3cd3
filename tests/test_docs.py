"""The manual: its commands print what it shows, and its links lead somewhere."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import BIN, ROOT

GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
# An indented line that starts with `$`, and the indented or blank lines up to the next such line or the next paragraph
TRANSCRIPT = re.compile(r"(?m)^    \$ (.*)\n((?:\n*    (?!\$ ).*\n)*)")


def name_of(page):
    return str(page.relative_to(ROOT))


def run_in_shell(command, folder):
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line.rstrip() for line in done.stdout.splitlines()]


@pytest.mark.parametrize("guide", GUIDES, ids=name_of)
def test_commands_print_what_the_guide_shows(guide, tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    transcripts = TRANSCRIPT.findall(guide.read_text())
    assert transcripts
    for command, shown in transcripts:
        assert run_in_shell(command, folder) == [line.removeprefix("    ") for line in shown.splitlines()], command


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"
