"""A small HTTP server on loopback, with faults to order. The providers' stand-ins build on it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: str

    @property
    def json(self):
        return json.loads(self.body)


class Reply(NamedTuple):
    status: int
    body: object = ""
    headers: tuple = ()


class StandIn:
    """`ROUTES` maps patterns for "METHOD /path" to methods. While `held`, no job leaves the queue.

    `ended` is the time at which every job says that it finished.
    """

    ROUTES = ()

    def __init__(self):
        self.requests, self.crashes, self._faults = [], [], []
        self.ended = None
        self.held, self.polled = False, threading.Event()
        self._one_at_a_time = threading.Lock()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                request = Request(self.command, unquote(url.path), parse_qs(url.query), self.headers, body)
                with stand_in._one_at_a_time:
                    status, content, headers = stand_in._answer(request)
                data = (content if isinstance(content, str) else json.dumps(content)).encode()
                self.send_response(status)
                for header in (("Content-Type", "application/json"), ("Content-Length", len(data)), *headers):
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        assert not self.crashes

    def fail(self, pattern, reply, times=1, accepted=False):
        """Give `reply` to the next matching requests. If `accepted`, they take effect all the same.

        A `reply` of None lets them through, so that a later fault strikes a later request.
        """
        self._faults += [(pattern, reply, accepted)] * times

    def heal(self):
        self._faults.clear()

    def count(self, pattern):
        return sum(bool(re.fullmatch(pattern, f"{each.method} {each.path}")) for each in self.requests)

    def refusal(self, request):
        """The reply to a request without the right credentials, or None."""
        raise NotImplementedError

    def _answer(self, request):
        self.requests.append(request)
        line = f"{request.method} {request.path}"
        fault = next((each for each in self._faults if re.fullmatch(each[0], line)), None)
        if fault is not None:
            self._faults.remove(fault)
        if fault is None or fault[1] is None:
            return self.refusal(request) or self._route(line, request)
        if fault[2]:
            self._route(line, request)
        return fault[1]

    def _route(self, line, request):
        try:
            for pattern, name in self.ROUTES:
                if match := re.fullmatch(pattern, line):
                    answer = getattr(self, name)(request, *match.groups())
                    return answer if isinstance(answer, Reply) else Reply(200, answer)
            raise LookupError(f"no route for {line}")
        except Exception as error:
            self.crashes.append(error)
            return Reply(400, {"message": repr(error)})
