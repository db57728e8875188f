"""A scripted chat API with a number of slots, which takes a second for each reply."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECONDS_PER_REPLY = 1
REPLY = {
    "id": "reply",
    "object": "chat.completion",
    "model": "scripted",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Yes"}}
    ],
    "usage": {"prompt_tokens": 7, "completion_tokens": 1, "total_tokens": 8},
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.slots.acquire(blocking=not self.server.refuses):
            time.sleep(SECONDS_PER_REPLY)
            self.server.slots.release()
            self.answer(200, REPLY)
        else:
            self.answer(429, {"error": {"message": "all slots are in use"}})

    def answer(self, status, content):
        body = json.dumps(content).encode()
        self.server.statuses.append(status)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def slot_server(slots, refuses=False):
    """Further requests wait for a slot, or with `refuses` get a 429."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.slots, server.refuses, server.statuses = threading.Semaphore(slots), refuses, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
