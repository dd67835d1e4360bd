"""Fetching a model, from a stand-in for the hub on this machine."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import huggingface_hub
import pytest
import tiny

from spacy_hucrf import HucrfError
from spacy_hucrf.model.hub import model as hub

COMMITS = {"main": "a" * 40, "v1.0": "b" * 40, "refs/pr/1": "c" * 40, "d" * 40: "d" * 40}
GATED = "Access to this model is restricted and you are not in the authorized list."


class Hub(BaseHTTPRequestHandler):
    """Of the model `gated` it lists the files and gives none. Of `hidden` it lists none."""

    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        revision = path.partition("/revision/")[2] or "main"
        if "/hidden" in path or "/gated/resolve/" in path:
            self.answer(b"", 403, {"X-Error-Code": "GatedRepo", "X-Error-Message": GATED})
        elif "/resolve/" in path:
            *_, commit, name = path.split("/")
            etag = hashlib.sha1(files[name]).hexdigest()
            self.answer(files[name], 200, {"X-Repo-Commit": commit, "ETag": etag})
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(x), "oid": hashlib.sha1(x).hexdigest()}
                for name, x in files.items()
            ]
            self.answer(json.dumps(listed).encode())
        elif revision in COMMITS:
            siblings = [{"rfilename": name} for name in files]
            info = {"id": "some/model", "sha": COMMITS[revision], "siblings": siblings}
            self.answer(json.dumps(info).encode())
        else:
            self.answer(b"", 404, {"X-Error-Code": "RevisionNotFound"})

    do_HEAD = do_GET

    def answer(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


@pytest.fixture(autouse=True)
def _local_hub(tmp_path, monkeypatch):
    tiny.embeddings_only(tmp_path / "model")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "token": False}
        download = partial(huggingface_hub.snapshot_download, cache_dir=tmp_path / "cache", **local)
        monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
        yield
        server.shutdown()
    hub._download.cache_clear()


@pytest.mark.parametrize("revision", COMMITS)
def test_a_revision_is_fetched_and_credited(revision):
    model = hub.find_model(f"hf:some/model@{revision}", "subwords")
    url = f"https://huggingface.co/some/model/tree/{COMMITS[revision]}"
    assert model.credit == {"name": "some/model", "url": url, "license": "cc-by-4.0"}
    assert (str(model), model.fingerprint) == (f"hf:some/model@{revision}", COMMITS[revision])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gated", f"Ask for access at https://huggingface.co/some/gated.*{GATED}"),
        ("hidden", f"Ask for access.*{GATED}"),
        ("model@v9", "it has no revision v9"),
    ],
)
def test_the_hubs_reason_is_given(name, message):
    with pytest.raises(HucrfError, match=message):
        hub.find_model(f"hf:some/{name}", "subwords")
