"""Stand-ins on loopback for a Schema Registry's and an identity provider's HTTP interfaces."""

import base64
import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@contextmanager
def serving(answer):
    """`answer` takes a path's parts, the headers and the body, and gives a status and a JSON value."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length") or 0))
            status, value = answer(
                [unquote(part) for part in urlsplit(self.path).path.split("/")[1:]], self.headers, body
            )
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Schemas:
    """It gives each schema back as it was registered."""

    def __init__(self):
        self.registered, self.down, self.refused = [], False, 0

    def __call__(self, path, headers, body):
        if self.down:
            self.refused += 1
            return 503, {"error_code": 50003, "message": "down"}
        given = json.loads(body or "{}")
        match path:
            case ["subjects", subject, "versions"]:
                names = {"id": len(self.registered) + 1, "guid": str(uuid.uuid4()), "subject": subject, "version": 1}
                self.registered.append(given | names)
                found = self.registered[-1:]
            case ["subjects", subject, *_]:
                found = [one for one in self.registered if one["subject"] == subject]
            case ["schemas", _, name]:
                found = [one for one in self.registered if name in (str(one["id"]), one["guid"])]
            case _:
                return 200, []
        return (200, found[-1]) if found else (404, {"error_code": 40403, "message": "not found"})


def tokens(path, headers, body):
    """Unsigned tokens, which the test broker takes if their scope is `kafka`."""
    if headers["Authorization"] != f"Basic {base64.b64encode(b'agent:right').decode()}":
        return 401, {"error": "invalid_client"}
    claims = {
        "sub": "agent",
        "scope": parse_qs(body.decode())["scope"],
        "iat": time.time() - 5,
        "exp": time.time() + 600,
    }
    parts = (
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "none"}, claims)
    )
    return 200, {"access_token": f"{'.'.join(parts)}.", "expires_in": 600}
