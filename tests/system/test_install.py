"""The two ways to install, each from a clone that is gone before anything runs."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import EXAMPLES, REPO, named

STALL3 = EXAMPLES / "traces/stall3.dat"


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=1800, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone(folder):
    """Of the last commit, not of the working tree."""
    if not (REPO / ".git").exists():
        pytest.skip("needs a git checkout to clone")
    call("git", "clone", "--depth", "1", REPO.as_uri(), folder / "clone")
    return folder / "clone"


class Installation:
    def __init__(self, root, prefix):
        """`root` stands for /, and the prefix lies below it."""
        self.root, self.prefix = root, prefix
        self.program = prefix / "bin/socscope"
        (library,) = prefix.rglob("libsocscope.so")
        self.libraries = library.parent
        self.env = {**os.environ, "PKG_CONFIG_LIBDIR": str(self.libraries / "pkgconfig"),
                    "PKG_CONFIG_SYSROOT_DIR": str(root), "LD_LIBRARY_PATH": str(self.libraries)}

    def call(self, *command, **options):
        return call(*command, env=self.env, **options)

    def compile(self, source, module, folder, *compiler):
        flags = self.call("pkg-config", "--cflags", "--libs", module).split()
        self.call(*compiler or ["cc"], "-Wall", "-Werror", "-I", folder, source, "-o",
                  folder / source.stem, *flags)
        return folder / source.stem


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    source = clone(folder)
    built = shutil.copy(source / call(source / "dev", "deb").strip(), folder)
    shutil.rmtree(source)
    return built


@pytest.fixture(scope="module")
def from_package(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    call("dpkg-deb", "--raw-extract", package, root)
    return Installation(root, root / "usr")


@pytest.fixture(scope="module")
def from_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    source = clone(folder)
    call("meson", "setup", "build", "--prefix", "/usr/local", cwd=source)
    call("meson", "install", "-C", "build", "--destdir", folder / "root", cwd=source)
    shutil.rmtree(source)
    return Installation(folder / "root", folder / "root/usr/local")


@pytest.fixture(params=["from_package", "from_source"])
def installed(request):
    return request.getfixturevalue(request.param)


def test_the_program_does_its_main_job(installed, tmp_path):
    shutil.copy(STALL3, tmp_path)

    def socscope(*arguments):
        return call(installed.program, *arguments, cwd=tmp_path)

    result = json.loads(socscope("report", "-f", "json", "stall3.dat"))
    gaps = named(result["frame_streams"], "video0")["gaps"]
    assert {gap["cause"] for gap in gaps} == {"no_buffer"}
    assert "<script" in socscope("report", "-f", "html", "stall3.dat")
    assert "imx8mp_ddr_read.3d" in socscope("list", "--board", "imx8mp")
    socscope("record", "--", "true")
    assert json.loads(socscope("report", "-f", "json", "socscope.mcap"))["duration_ns"] > 0


def test_the_program_finds_its_tracer(installed):
    script = 'readlink "${GST_PLUGIN_PATH##*:}/libgstsocscope.so"'
    assert call(installed.program, "record", "-e", "emit", "-o", "/dev/null", "--", "sh", "-c",
                script) == f"{installed.libraries}/gstreamer-1.0/libgstsocscope.so\n"


def test_all_parts_have_one_version(installed, package):
    version = call("dpkg-deb", "--field", package, "Version")
    assert call(installed.program, "--version") == f"socscope {version}"
    for module in ("socscope", "socscope-emit"):
        assert installed.call("pkg-config", "--modversion", module) == version
    assert sorted(path.name for path in (installed.prefix / "include/socscope").iterdir()) == [
        "emit.h", "socscope.h"]


def test_each_example_builds_against_the_installed_copy(installed, tmp_path):
    call(installed.program, "gen", EXAMPLES / "pipeline/camera.json", "-o",
         tmp_path / "camera_events.h")
    programs = {
        source.stem: installed.compile(
            source, "socscope" if source.parent.name == "library" else "socscope-emit", tmp_path)
        for source in EXAMPLES.rglob("*.c")}
    for program in programs.values():
        assert str(installed.libraries) in installed.call("ldd", program)
    assert "(no_buffer)" in installed.call(programs["dropped_frames"], STALL3)

    (tmp_path / "dev/shm").mkdir(parents=True)
    result = json.loads(installed.call(
        "env", f"SOCSCOPE_EMIT_DIR={tmp_path}/dev/shm", installed.program, "stat", "--root",
        tmp_path, "-f", "json", "--", programs["pipeline"], "0.2"))
    assert named(result["engines"], "simulated.npu")["completed"] > 0


@pytest.mark.parametrize("compiler", ["cc -std=c99 -pedantic", "c++ -x c++ -pedantic"])
def test_the_headers_suit_other_dialects(from_package, tmp_path, compiler):
    source = tmp_path / "version.c"
    source.write_text("#include <socscope/socscope.h>\n#include <socscope/emit.h>\n"
                      "#include <stdio.h>\nint main(void) { puts(socscope_version()); }\n")
    program = from_package.compile(source, "socscope", tmp_path, *compiler.split())
    assert f"socscope {from_package.call(program)}" == call(from_package.program, "--version")


def test_the_manual_page_renders_with_every_command_and_option(installed):
    (page,) = (installed.prefix / "share/man/man1").glob("socscope.1*")
    shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True,
                           env={**os.environ, "LC_ALL": "C", "MANWIDTH": "100"})
    assert (shown.returncode, shown.stderr) == (0, "")
    sections = dict(re.findall(r"^   socscope (\w+)(.*?)^(?= {0,3}\w)", shown.stdout, re.M | re.S))
    assert list(sections) == re.findall(r"^  (\w+) ", call(installed.program, "--help"), re.M)
    for name, section in sections.items():
        assert set(re.findall(r"--[\w-]+", call(installed.program, name, "--help"))) <= set(
            re.findall(r"--[\w-]+", section))


def test_the_package_puts_things_where_debian_looks(from_package):
    root = from_package.root
    assert (root / "usr/share/bash-completion/completions/socscope").is_file()
    assert (root / "usr/share/zsh/vendor-completions/_socscope").is_file()
    assert "ExecStart=/usr/bin/socscope serve" in (
        root / "lib/systemd/system/socscope.service").read_text()
    assert "libjansson4" in (root / "DEBIAN/control").read_text()
    assert "deb-systemd-invoke start" not in (root / "DEBIAN/postinst").read_text()


def test_the_library_reads_numbers_whatever_the_callers_locale(from_package, tmp_path):
    call("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    source = tmp_path / "german.c"
    source.write_text("#include <locale.h>\n" + (EXAMPLES / "library/print_events.c").read_text()
                      + '__attribute__((constructor)) void de(void) { setlocale(LC_ALL, ""); }\n')
    (tmp_path / "log").write_text("1.000000000,1.5,Joules,power/energy-pkg/,1000,100.00,,\n")
    assert " value=1,5 " in from_package.call(
        "env", f"LOCPATH={tmp_path}", "LC_ALL=de_DE",
        from_package.compile(source, "socscope", tmp_path), tmp_path / "log")
