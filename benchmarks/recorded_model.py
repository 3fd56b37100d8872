"""An OpenAI-compatible endpoint that answers from files, to measure a language model that has no API here.

python -m benchmarks.recorded_model FOLDER --port 8099

Each request is written to FOLDER/NAME.request.json, and is answered once FOLDER/NAME.reply.json exists.
"""

import argparse
import hashlib
import json
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Recorded(BaseHTTPRequestHandler):
    def __init__(self, folder: Path, *args: Any) -> None:
        self._folder = folder
        super().__init__(*args)

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        name = hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:10]
        request, reply = (self._folder / f"{name}.{part}.json" for part in ("request", "reply"))
        request.write_text(json.dumps(messages, ensure_ascii=False), "utf-8")
        while not (reply.exists() and (content := reply.read_text("utf-8"))):
            time.sleep(0.5)
        body = json.dumps({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8099)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    ThreadingHTTPServer.request_queue_size = 100
    ThreadingHTTPServer(("127.0.0.1", arguments.port), partial(Recorded, arguments.folder)).serve_forever()


if __name__ == "__main__":
    main()
