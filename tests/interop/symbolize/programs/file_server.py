"""Serves one file to debuginfod clients, well or badly as the URL's first word says.

It prints its URL, and then the path and the token of each request.
"""

import gzip
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

content = Path(sys.argv[1]).read_bytes()
has_broken = False


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        global has_broken
        sys.stdout.write(f"{self.path} {self.headers['X-Token']}\n")
        sys.stdout.flush()
        manner, rest = self.path[1:].split("/", 1)
        if manner == "silent":
            time.sleep(100)
        elif manner.isdigit() or not rest.endswith("debuginfo"):
            self.answer(int(manner) if manner.isdigit() else 404, b"no", {})
        elif manner in ("moved", "to_file"):
            place = f"/good/{rest}" if manner == "moved" else f"file://{sys.argv[1]}"
            self.answer(302, b"elsewhere", {"Location": place})
        elif manner == "cut" or (manner == "cut_once" and not has_broken):
            has_broken = True
            self.answer(200, content[:1000], {"Content-Length": str(len(content))})
        elif manner == "gzip":
            self.answer(200, gzip.compress(content), {"Content-Encoding": "gzip"})
        else:
            time.sleep(0.5 if manner == "late" else 0)
            self.answer(200, content, {})


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port} is ready", flush=True)
server.serve_forever()
