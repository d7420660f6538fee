"""Headless Chromium, by way of system/browse.js."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

TESTS = Path(__file__).resolve().parent
WEB = TESTS.parent / "web"


@contextlib.contextmanager
def chromium():
    """Yields a function that runs one command, and returns the text of the page's parts by id.

    Anything on the console, or a request for more than the page itself, is a failure.
    """
    program = shutil.which("chromium")
    assert program, "needs chromium on PATH"
    if not (WEB / "node_modules" / "playwright-core").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=WEB,
                       check=True)
    with subprocess.Popen(["node", TESTS / "system" / "browse.js", program], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        def command(*words):
            print(json.dumps(words, default=str), file=driver.stdin, flush=True)
            page = SimpleNamespace(**json.loads(driver.stdout.readline()))
            assert page.errors == []
            assert [url.split(":")[0] for url in page.requests] == ["file"]
            return page

        yield command
