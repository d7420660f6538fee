"""Debian's Prometheus as the judge of serve, and of the examples."""

import json
import shutil
import socket
import subprocess
from urllib.parse import quote

from harness import EXAMPLES, run
from live import wait_for
from watching import fetch, serving, write_tree


def promtool(*arguments, page=None):
    result = subprocess.run(["promtool", *arguments], input=page, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_the_metrics_are_clean(tmp_path):
    write_tree(tmp_path)
    (tmp_path / "sys/class/thermal/thermal_zone0/type").write_bytes(b'a"} 1\\\xff\n')
    for root in (tmp_path, "/"):
        page = run("stat", "-f", "prometheus", "--root", root, "--duration", "0.3").stdout
        assert promtool("check", "metrics", page=page) == ""


def test_the_examples_are_valid():
    assert "8 rules found" in promtool("check", "config", EXAMPLES / "prometheus/prometheus.yml")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def query(port, expression):
    try:
        status, body = fetch(port, f"/api/v1/query?query={quote(expression)}")
    except ConnectionError:
        return []
    results = json.loads(body)["data"]["result"] if status == 200 else []
    return [float(result["value"][1]) for result in results]


def test_prometheus_scrapes_a_value_and_raises_an_alert(tmp_path):
    board = write_tree(tmp_path / "board")
    (board / "sys/class/thermal/thermal_zone0/temp").write_text("91000\n")
    config = shutil.copytree(EXAMPLES / "prometheus", tmp_path / "config") / "prometheus.yml"
    with serving("--root", board) as ours:
        config.write_text(config.read_text().replace("9747", str(ours))
                          .replace("15s", "1s\n  evaluation_interval: 1s"))
        port = free_port()
        with subprocess.Popen(["prometheus", f"--config.file={config}",
                               f"--storage.tsdb.path={tmp_path}/data",
                               f"--web.listen-address=127.0.0.1:{port}"]) as prometheus:
            try:
                wait_for(lambda: query(port, 'socscope_load_ratio{engine="GPU"}') == [0.23], 60)
                wait_for(lambda: query(port, 'ALERTS{alertname="BoardHot"}') == [1])
                assert query(port, "socscope_temperature_celsius") == [91]
            finally:
                prometheus.terminate()
        assert promtool("check", "metrics", page=fetch(ours)[1]) == ""
