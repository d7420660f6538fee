#!/usr/bin/env python3
"""manual.py PROGRAM TEMPLATE OUTPUT: fills the manual page in from the program's --help."""

import re
import subprocess
import sys
from pathlib import Path

OPTION = re.compile(r"^  (?:(-\w),|   ) (--[\w-]+)(?: (\S+))? +(.*(?:\n {8,}.*)*)", re.M)


def ask(program: Path, *arguments: str) -> str:
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def prose(text: str) -> str:
    """Indented lines are a list, and keep their shape."""
    text = re.sub(r"(^ .*\n)+", lambda lines: f".nf\n{lines[0]}.fi\n", escape(text), flags=re.M)
    return text.replace("\n\n", "\n.PP\n")


def option(letter: str, name: str, value: str, meaning: str) -> str:
    names = ", ".join(rf"\fB{escape(each)}\fR" for each in (letter, name) if each)
    if value:
        names += rf" \fI{escape(value)}\fR"
    return f".TP\n{names}\n{escape(' '.join(meaning.split()))}\n"


def command(program: Path, name: str, summary: str) -> str:
    usage, details, options, examples = re.fullmatch(
        rf"Usage: socscope {name} (.*?)\n\n(.*)\nOptions:\n(.*)\nExamples:\n(.*)",
        ask(program, name, "--help"), re.S).groups()
    return (f".SS socscope {name} \\fR{escape(usage)}\n"
            f"{escape(summary[0].upper() + summary[1:])}.\n{prose(details)}"
            + "".join(option(*found) for found in OPTION.findall(options))
            + f".PP\nExamples:\n.EX\n{escape(examples)}.EE\n"
            ".nh\n")  # .EE turns hyphenation back on


def main(program: Path, template: Path, output: Path) -> None:
    commands = re.findall(r"^  (\w+) +(.*)", ask(program, "--help"), re.M)
    page = template.read_text().replace("@VERSION@", ask(program, "--version").strip())
    output.write_text(page.replace("@COMMANDS@\n",
                                   "".join(command(program, *each) for each in commands)))


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
