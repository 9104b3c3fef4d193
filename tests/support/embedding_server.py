"""A local server that speaks Ollama's and OpenAI's embedding protocols."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def bag_of_words(text, dimensions):
    """Like many real models, this puts even unrelated texts at a cosine near 0.8. It is not of unit length."""
    vector = [0.0] * dimensions
    for word in text.lower().split():
        code = zlib.crc32(word[:5].encode())
        vector[1 + code % (dimensions - 1)] += (len(word) > 4) * (1 if code & 2**20 else -1)
    vector[0] = 2 * sum(value * value for value in vector) ** 0.5 or 1
    return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
        if self.server.hangs:
            self.server.closing.wait(30)
            return
        if self.server.busy or any(self.server.refuses in text for text in request["input"]):
            self.send_response(429 if self.server.busy else 400)
            if self.server.busy:
                self.send_header("Retry-After", self.server.busy.pop(0))
            self.end_headers()
            return
        vectors = [bag_of_words(text, self.server.dimensions) for text in request["input"]]
        rows = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        answers = {"/api/embed": {"embeddings": vectors}, "/v1/embeddings": {"data": rows[::-1]}}
        status, body = self.server.answer or (200, json.dumps(answers[self.path]))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


class EmbeddingServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.dimensions, self.answer, self.hangs = [], 256, None, False
        self.busy, self.refuses = [], "\0"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
