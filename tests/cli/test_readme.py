"""The README's commands run, its sample output is true, and the manual's links lead somewhere."""

import re
import shlex

from harness import EXAMPLES, REPO, run

README = (REPO / "README.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.M | re.S)


def test_its_commands_run_and_print_what_it_shows(tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    commands = [shlex.split(line, comments=True)
                for block in blocks("sh") for line in block.splitlines()]
    assert {command[0] for command in commands} == {"socscope"}
    outputs = [run(*command[1:], cwd=tmp_path).stdout for command in commands]
    assert outputs[0].startswith(blocks("text")[0])
    assert blocks("text")[0] in (REPO / "docs/dropped-frames.md").read_text()
    assert (tmp_path / "run.html").stat().st_size


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere():
    broken = []
    for page in [*REPO.glob("*.md"), *REPO.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
