"""Completion in the real shells, and the unit as systemd judges it."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import PROGRAM, REPO, run
from live import made_up_board

PACKAGING = REPO / "packaging"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f". {PACKAGING}/socscope.bash"),
    "zsh": (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}


def read_until(terminal, pattern):
    seen = b""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return found


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """Types a line and a tab, and gives the words that the shell then holds."""
    command, setup = SHELLS[request.param]
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "_socscope").symlink_to(PACKAGING / "socscope.zsh")
    (folder / "camera.mcap").touch()
    terminal, other_end = pty.openpty()
    env = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "TERM": "dumb", "HOME": str(folder)}

    def press_tab(line):
        os.write(terminal, f"{line}\t\x01show \n".encode())
        return read_until(terminal, rb"<<(.*)>>")[1].decode()

    with subprocess.Popen(["setsid", "-c", *command], stdin=other_end, stdout=other_end,
                          stderr=other_end, cwd=folder, env=env) as shell:
        try:
            os.write(terminal, f"""set -o emacs; {setup}; show() {{ echo '<''<'"$*>>"; }}; show
""".encode())
            read_until(terminal, rb"<<>>")
            yield press_tab
        finally:
            shell.kill()
            os.close(terminal)
            os.close(other_end)


@pytest.mark.parametrize("typed, completed", [
    ("rep", "report"), ("--ver", "--version"), ("stat -f pro", "stat -f prometheus"),
    ("dump --format js", "dump --format jsonl"), ("report cam", "report camera.mcap"),
    ("list --describe cam", "list --describe camera.mcap"), ("check cam", "check camera.mcap"),
    ("stat -- sha256s", "stat -- sha256sum"), ("gen --dur", "gen --dur"),
    ("report --align cl", "report --align clocks"), ("top --sort me", "top --sort memory"),
    ("dump --source chr", "dump --source chrome_json"), ("export -f pp", "export -f pprof"),
    ("report --offset cam", "report --offset camera.mcap"), ("help rep", "help report")])
def test_completion(complete, typed, completed):
    assert complete(f"socscope {typed}") == f"socscope {completed}"


def test_every_option_completes(complete):
    for command in re.findall(r"^  (\w+) ", run("--help").stdout, re.M):
        options = re.findall(r"^ .{4} (--[\w-]+)", run(command, "--help").stdout, re.M)
        assert "--help" in options
        for option in options:
            line = f"socscope {command} {option}"
            if [other for other in options if other.startswith(option[:-1])] == [option]:
                assert complete(line[:-1]).rstrip("=") == line


@pytest.fixture
def unit(tmp_path):
    path = tmp_path / "socscope.service"
    path.write_text((PACKAGING / "socscope.service.in").read_text().replace(
        "@BINDIR@", str(PROGRAM.parent)))
    return path


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def test_systemd_accepts_the_unit_and_finds_it_confined(unit):
    assert "socscope" not in analyze("verify", "--man=no", unit)
    analyze("security", "--offline=true", "--threshold=45", unit)


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", analyze("syscall-filter", name), re.M)
    return set().union(*map(system_calls, members))


def test_the_unit_allows_the_calls_that_serve_makes(unit, tmp_path):
    allowed = set().union(*map(system_calls,
                               re.search("SystemCallFilter=(.*)", unit.read_text())[1].split()))
    for root in ("/", made_up_board(tmp_path)):
        subprocess.run(["strace", "-f", "-o", tmp_path / "calls", PROGRAM, "serve", "--listen", "0",
                        "--duration", "1.2s", "--root", root], check=True, capture_output=True)
        made = set(re.findall(r"^\d+ +(\w+)\(", (tmp_path / "calls").read_text(), re.M))
        assert "listen" in made and made <= allowed
