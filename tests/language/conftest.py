import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stilltrue.infra.models.language import LanguageModel


class Endpoint(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn: a function acts on the connection, anything else is a completion."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        reply = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        try:
            reply(self) if callable(reply) else self.complete(reply)
        except ConnectionError:
            self.close_connection = True

    def do_GET(self):
        self.server.requests.append({"path": self.path, "headers": self.headers})
        self.send(404, b"")

    def complete(self, content, finish="stop"):
        text = content if isinstance(content, str | None) else json.dumps(content)
        self.send(200, json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish}]}).encode())

    def send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.replies, server.over = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.model = LanguageModel(server.url, "small", "key-123", 30)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The URL of a real llama.cpp server, whose key is key-123."""
    program = os.environ.get("STILLTRUE_TEST_LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("install llama.cpp from conda-forge; put llama-server on PATH or in STILLTRUE_TEST_LLAMA_SERVER")
    from tests.language.small_model import small_model

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 2048 --api-key key-123"
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen([program, "--model", small_model(), *options.split()], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _healthy(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _healthy(port):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{port}/health", None, 5
        ):
            return True
    except OSError:
        return False
