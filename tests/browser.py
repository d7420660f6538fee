"""A headless browser, by way of system/browse.js."""

import contextlib
import fcntl
import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

TESTS = Path(__file__).resolve().parent
WEB = TESTS.parent / "web"


def install_driver():
    with open(WEB / "package.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (WEB / "node_modules" / "puppeteer-core").exists():
            subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=WEB,
                           check=True)


@contextlib.contextmanager
def browser(name="chromium"):
    """Yields a function that runs one command, and returns the text of the page's parts by id.

    Anything on the console, or a request for more than the page itself, is a failure.
    """
    program = shutil.which(name)
    assert program, f"needs {name} on PATH"
    install_driver()
    with subprocess.Popen(["node", TESTS / "system" / "browse.js", program], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        def command(*words):
            print(json.dumps(words, default=str), file=driver.stdin, flush=True)
            page = SimpleNamespace(**json.loads(driver.stdout.readline()))
            assert page.errors == []
            assert [url for url in page.requests if not url.startswith(("file:", "data:"))] == []
            return page

        yield command
