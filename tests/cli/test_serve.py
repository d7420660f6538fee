"""serve and stat -f prometheus. tests/system/test_prometheus.py has Prometheus judge them."""

import contextlib
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run
from live import wait_for
from watching import GPU_LOAD, fetch, overwrite, serving, values, write_tree


@pytest.fixture
def board(tmp_path):
    return write_tree(tmp_path)


def stat(board, *arguments):
    return run("stat", "-f", "prometheus", "--root", board, "--duration", "0.35", *arguments).stdout


def test_figures_are_in_base_units_and_unknown_ones_are_absent(board):
    page = stat(board)
    assert values(page, "load_ratio", engine="GPU") == [0.23]
    assert values(page, "load_ratio", engine="NPU", core=1) == [0.07]
    assert values(page, "load_ratio", engine="NPU", aggregate="true") == [0.45]
    assert values(page, "frequency_hertz", engine="GPU") == [600e6]
    assert values(page, "temperature_celsius") == [49.5]
    assert "off-thermal" not in page
    assert values(page, "unknown_figures", source="files")[0] >= 1


def test_counters_run_on_across_intervals(board):
    pages = stat(board, "-I", "100").split("\n\n")
    busy = [value for page in pages for value in values(page, "busy_seconds_total", engine="GPU")]
    assert len(busy) > 1 and busy == sorted(busy)
    assert busy[-1] <= 0.2301 * values(pages[-1], "measured_seconds_total")[0]


def test_names_stay_inside_their_labels(board):
    (board / "sys/class/thermal/thermal_zone0/type").write_bytes(b'a"} 1\\\xff\n')
    assert r'engine="a\"} 1\\\\xff"' in stat(board)


def test_a_scrape_follows_the_board(board):
    with serving("--root", board) as port:
        assert values(fetch(port)[1], "load_ratio", engine="GPU") == [0.23]
        overwrite(board / GPU_LOAD, "71")
        wait_for(lambda: values(fetch(port)[1], "load_ratio", engine="GPU") == [0.71])
        overwrite(board / GPU_LOAD, "no")
        wait_for(lambda: values(fetch(port)[1], "load_ratio", engine="GPU") == [])


def test_other_requests_are_refused(board):
    with serving("--root", board) as port:
        assert fetch(port, "/nothing")[0] == 404
        assert fetch(port, method="POST")[0] in (405, 501)
        assert fetch(port, method="HEAD") == (200, "")
        assert fetch(port, headers={"Padding": "x" * 10000})[0] in (400, 413)
        assert fetch(port, body="x" * 100)[0] == 413
        assert "cannot listen on 127.0.0.1" in run(
            "serve", "--root", board, "--listen", port, status=1).stderr


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))


def test_a_crowd_does_not_disturb_sampling(board):
    with serving("--root", board, preexec_fn=few_descriptors) as port:
        with contextlib.ExitStack() as crowd:
            first = crowd.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            first.sendall(b"HEAD /metrics HTTP/1.1\r\n\r\n")
            for _ in range(100):
                slow = crowd.enter_context(socket.create_connection(("127.0.0.1", port), 30))
                slow.sendall(b"GET /metr")
            overwrite(board / GPU_LOAD, "71")

            def scrape():
                first.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
                page = ""
                while "\nsocscope_omitted_series " not in page:
                    page += first.recv(65536).decode() or pytest.fail("closed")
                return page

            begun = values(scrape(), "measured_seconds_total")[0]
            wait_for(lambda: values(scrape(), "measured_seconds_total")[0] > begun + 1.5)
            assert values(scrape(), "load_ratio", engine="GPU") == [0.71]


@contextlib.contextmanager
def dripping(port, count, start=b""):
    """Clients that are never silent, and never finish a request."""
    def drip():
        while not done.wait(0.1):
            for client in clients:
                with contextlib.suppress(OSError):
                    client.send(b"x")

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
                   for _ in range(count)]
        for client in clients:
            client.sendall(start + b"GET /metrics HTTP/1.1\r\nSlow: ")
        done, thread = threading.Event(), threading.Thread(target=drip)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        yield clients


@pytest.mark.parametrize("start", [b"", b"GET /metrics HTTP/1.1\r\n\r\n"], ids=["first", "second"])
def test_slow_requests_do_not_shut_out_a_scrape(board, start):
    with serving("--root", board, preexec_fn=few_descriptors) as port, dripping(port, 60, start):
        assert values(fetch(port)[1], "load_ratio", engine="GPU") == [0.23]


def test_a_request_has_a_deadline(board):
    with serving("--root", board) as port, dripping(port, 1) as (client,):
        with contextlib.suppress(ConnectionResetError):
            assert client.recv(100) == b""
        assert fetch(port)[0] == 200


def test_a_hundred_scrapes_at_once_are_all_answered(board):
    with serving("--root", board) as port, ThreadPoolExecutor(100) as pool:
        for status, page in pool.map(fetch, [port] * 100):
            assert status == 200 and values(page, "load_ratio", engine="GPU") == [0.23]


def test_a_request_without_end_is_cut_off(board):
    with serving("--root", board) as port:
        with socket.create_connection(("127.0.0.1", port), 30) as client:
            client.sendall(b"GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
            client.sendall(b"1" * 40000)
            client.settimeout(9)  # before the server would give up on a silent client
            with contextlib.suppress(ConnectionResetError):
                assert client.recv(100) == b""
        assert fetch(port)[0] == 200


@pytest.mark.parametrize("address", ["board:80", "127.0.0.1:65536", "[::1", "127.0.0.1:"])
def test_a_bad_address_is_wrong_usage(address):
    assert "numeric address" in run("serve", "--listen", address, status=2).stderr
