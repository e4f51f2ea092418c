"""Stands in for Pyroscope's push endpoint, with that server's default limits.

Like Pyroscope, it stores or refuses each series apart, and answers with the status
of one that it refused. It prints its port, and then a line of JSON for each request:
the status that it answered, and the series that it stored.
"""

import argparse
import gzip
import json
import re
import ssl
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Fields = defaultdict[int, list[Any]]


class Refusal(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


def require(holds: object, why: str, status: int = 400) -> None:
    if not holds:
        raise Refusal(status, why)


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data: bytes) -> Fields:
    found: Fields = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        require(key & 7 in (0, 2), "unknown wire type")
        found[key >> 3].append(data[at:at + value] if key & 7 else value)
        at += value if key & 7 else 0
    return found


def packed(message: Fields, field: int) -> list[int]:
    data, at, values = b"".join(message[field]), 0, []
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


def check_labels(pairs: list[Fields]) -> dict[str, str]:
    labels = {pair[1][0].decode(): pair[2][0].decode() for pair in pairs}
    require(len(labels) == len(pairs) <= 30, "duplicate labels, or too many")
    require(labels.get("__name__") and labels.get("service_name"), "a label is missing")
    for name, value in labels.items():
        require(re.fullmatch(r"[a-zA-Z_]\w{0,1023}", name, re.ASCII), "bad label name")
        require(len(value.encode()) <= 2048, "label value too long")
    return labels


def check_profile(data: bytes) -> dict[str, Any]:
    require(len(data) <= 2 << 20, "above the rate limiter's burst", 429)
    profile = fields(data)
    require(len(profile[2]) <= 16000, "too many samples")
    require(-600 < time.time() - profile[9][0] / 1e9 < 3600, "too old or too new")
    strings = [text[-65535:].decode() for text in profile[6]]
    types = [strings[fields(value_type)[1][0]] for value_type in profile[1]]
    require(types == ["samples", "cpu"], "not a CPU profile")
    mappings, locations, functions = ([fields(row) for row in profile[n]] for n in (3, 4, 5))
    for table in (mappings, locations, functions):
        require([row[1][0] for row in table] == list(range(1, len(table) + 1)),
                "IDs are not sequential")
    names = [[strings[functions[fields(line)[1][0] - 1][2][0]] for line in location[4]]
             for location in locations]
    folded = []
    for sample in map(fields, profile[2]):
        stack = packed(sample, 1)
        require(len(stack) <= 1000, "the server would cut this stack")
        require(not sample[3], "sample labels would each become a series")
        frames = [name for location in stack for name in names[location - 1]]
        folded.append(f"{';'.join(reversed(frames))} {packed(sample, 2)[0]}\n")
    return {"folded": "".join(folded), "time": profile[9][0]}


def check_quota(service: str) -> None:
    if settings.refuse and settings.refuse.exists():
        status = json.loads(settings.refuse.read_text() or "{}").get(service)
        require(not status, f"no room for {service}", status)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    route = "/push.v1.PusherService/Push"
    content_type = "application/proto"
    printing = threading.Lock()

    def admit(self, body: bytes) -> None:
        """What a proxy in front of the server would check."""
        require(self.path == self.route, "no such route", 404)
        require(self.headers["Content-Type"] == self.content_type, "not protobuf", 415)
        require(len(body) <= settings.most_bytes, "too large for the proxy", 413)
        if settings.fail_first:
            answer = settings.fail_first.pop(0)
            if answer == 0:
                print("stalling", flush=True)
                time.sleep(3600)
            raise Refusal(answer, f"not now, {self.headers['Authorization']}")
        require(self.headers["Authorization"] == settings.authorization, "who?", 401)
        require(self.headers["X-Scope-OrgID"] == settings.tenant, "no tenant", 401)

    def take(self, body: bytes, stored: list[dict[str, Any]]) -> bytes:
        """Adds to `stored`, even if it then raises a Refusal. Returns the answer's body."""
        profiles = [(series[1], fields(sample)[1][0])
                    for series in map(fields, fields(body)[1]) for sample in series[2]]
        require(profiles, "no profiles")
        refusals = []
        for pairs, gzipped in profiles:
            try:
                labels = check_labels([fields(pair) for pair in pairs])
                check_quota(labels["service_name"])
                stored.append({"service": labels["service_name"], "labels": labels,
                               **check_profile(gzip.decompress(gzipped))})
            except Refusal as refusal:
                refusals.append(refusal)
            except (ValueError, IndexError, OSError) as error:
                refusals.append(Refusal(400, repr(error)))
        if refusals:
            raise Refusal(refusals[0].status, "; ".join(map(str, refusals)))
        return b""

    def explain(self, why: str) -> bytes:
        return why.encode()

    def do_POST(self) -> None:
        status, why, answer, arrival = 200, "", b"", time.monotonic()
        stored: list[dict[str, Any]] = []
        try:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.admit(body)
            answer = self.take(body, stored)
        except Refusal as refusal:
            status, why = refusal.status, str(refusal)
        except (ValueError, IndexError, OSError) as error:
            status, why = 400, repr(error)
        with self.printing:
            print(json.dumps({"status": status, "why": why, "arrival": arrival, "series": stored}),
                  flush=True)
        time.sleep(settings.delay)
        answer = self.explain(why) if why else answer
        self.send_response_only(status)
        if why and settings.retry_after:
            self.send_header("Retry-After", settings.retry_after)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def serve(handler: type[Handler]) -> None:
    server = Server(("127.0.0.1", 0), handler)
    if settings.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*settings.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    print(server.server_port, "is the port", flush=True)
    server.serve_forever()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fail-first", type=int, nargs="*", help="statuses; 0 never answers")
parser.add_argument("--refuse", type=Path, help="a JSON file, read anew for each series, "
                    "with a status for each service that is refused")
parser.add_argument("--in-turn", action="store_true",
                    help="for OTLP: as Pyroscope does, end a request at its first refused series")
parser.add_argument("--retry-after")
parser.add_argument("--delay", type=float, default=0, help="seconds before each answer")
parser.add_argument("--most-bytes", type=int, default=100 << 20)
parser.add_argument("--authorization")
parser.add_argument("--tenant")
parser.add_argument("--tls", nargs=2, metavar=("CERTIFICATE", "KEY"))
settings = parser.parse_args()

if __name__ == "__main__":
    serve(Handler)
