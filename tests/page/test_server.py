import errno
import os
import socket
import sys
from pathlib import Path

import httpx
import labelling
import psutil
import pytest
from labelling import served, until

from spacy_hucrf.corpus.labelled import read_labelled

FLAGS = "texts.txt", "labels.jsonl", "--labels", "PER,LOC,FOOD", "--lang", "xx"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    labelling.write_texts((folder := tmp_path_factory.mktemp("served")) / "texts.txt")
    with served(*FLAGS, "--no-browser", cwd=folder) as found:
        found.folder = folder
        yield found


def test_it_listens_on_the_loopback_address_alone(server):
    own = psutil.Process(server.process.pid).net_connections()
    assert [x.laddr.ip for x in own if x.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["", "main.js", "api/state"])
def test_only_the_printed_address_is_let_in(server, path):
    root, get = server.address.rsplit("/", 2)[0], server.client.get
    assert get(path).status_code == get(path, headers={"Origin": root}).status_code == 200
    assert "default-src 'self'" in get(path).headers["Content-Security-Policy"]
    for wrong in ("", "/", "/é", f"/{'0' * 32}"):
        assert get(f"{root}{wrong}/{path}").status_code == 403
    for origin in ("null", "http://other.invalid", "http://127.0.0.1:1"):
        assert get(path, headers={"Origin": origin}).status_code == 403
    assert get(path, headers={"Host": "127.0.0.1.other.invalid"}).status_code == 403


def test_bad_requests_get_a_reason(server):
    key = server.next()["key"]
    for method, path, body in [
        ("PUT", f"answers/{key}", {"marks": [["a", 1, "PER"]]}),
        ("PUT", f"answers/{key}", {"marks": [], "labels": []}),
        ("PUT", "answers/unknown", {"marks": [], "labels": ["PER"]}),
        ("POST", "try", {"text": "a" * 10_001}),
        ("POST", "labels", {}),
        ("POST", "build", {}),
    ]:
        response = server.client.request(method, f"api/{path}", json=body)
        assert response.is_client_error and response.json()["error"].endswith(".")
    assert not (server.folder / "labels.jsonl").exists()


def test_a_second_server_is_refused(server, hucrf, monkeypatch):
    monkeypatch.chdir(server.folder)
    Path("link.jsonl").symlink_to("labels.jsonl")
    assert "is using link.jsonl" in hucrf("label", "texts.txt", "link.jsonl", exit_code=1)
    port = httpx.URL(server.address).port
    assert "another --port" in hucrf("label", "texts.txt", "b.jsonl", "--port", port, exit_code=1)


@pytest.mark.skipif(os.name == "nt", reason="it needs a shell, and limits on a file's size")
def test_a_kill_and_a_full_disk_lose_no_answer(scratch):
    labelling.write_texts()
    Path("browser").write_text('#!/bin/sh\necho "$1" > opening; mv opening opened')
    Path("browser").chmod(0o700)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with served(*FLAGS, "--port", port, env=os.environ | {"BROWSER": "./browser"}) as first:
        until(Path("opened").exists)
        ticket = Path("opened").read_text().strip()
        assert first.client.get(ticket, follow_redirects=True).url == first.address != ticket
        assert first.client.get(ticket).status_code == 403
        first.answer(3)
        if sys.platform == "linux":
            size = Path("labels.jsonl").stat().st_size + 20
            psutil.Process(first.process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, size))
            with pytest.raises(httpx.HTTPStatusError) as refused:
                first.answer(1)
            assert os.strerror(errno.EFBIG) in refused.value.response.json()["error"]
        first.process.kill()
    with served(*FLAGS, "--port", port, "--no-browser") as second:
        assert "Going on from the 3 answers" in second.printed
        second.answer(1)
        second.process.terminate()
        assert "Traceback" not in second.process.stdout.read()
    assert len({doc.text for doc in read_labelled("labels.jsonl", "ents", "xx").docs}) == 4
