"""A server on loopback that speaks HTTP and HTTPS on one port, and is also the company's proxy that leads to it."""

import hashlib
import hmac
import json
import re
import socket
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import quote, urlsplit

# No resolver knows this name, so a client that looks it up before it connects fails.
HOST = "shop.invalid"
AWS_SECRET = "a-secret-that-signs-requests"
TLS_HANDSHAKE = b"\x16"
# Each client finds the fields that it needs in this one answer.
ANSWER = {
    "choices": [{"message": {"role": "assistant", "content": "Hello back."}, "finish_reason": "stop"}],
    "id": "re_1",
    "Attributes": {"paid": {"BOOL": True}},
    "output": {"message": {"role": "assistant", "content": [{"text": "Hello back."}]}},
    "stopReason": "end_turn",
    "usage": {"inputTokens": 3, "outputTokens": 2, "totalTokens": 5},
}


class Shop(ThreadingHTTPServer):
    def __init__(self, folder: Path):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, key = folder / "root.pem", folder / "root.key"
        names = f"subjectAltName=DNS:{HOST},IP:127.0.0.1"
        make = f"openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=shop -addext {names}"
        subprocess.run([*make.split(), "-out", self.root, "-keyout", key], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.root, key)
        self.address = f"127.0.0.1:{self.server_port}"
        self.paths: list[str] = []
        self.signed = 0
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, connection, client):
        if connection.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            connection = self.tls.wrap_socket(connection, server_side=True)
        with connection:
            super().finish_request(connection, client)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = True
        self.server.finish_request(self.connection.dup(), self.client_address)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.paths.append(urlsplit(self.path).path)
        is_signed = self.headers.get("authorization", "").startswith("AWS4-")
        is_refused = is_signed and not self.has_right_signature(body)
        self.server.signed += is_signed and not is_refused
        answer = json.dumps({"message": "The signature is wrong."} if is_refused else ANSWER).encode()
        self.send_response(403 if is_refused else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(answer)))
        self.send_header("request-id", f"req_{len(self.server.paths)}")
        self.end_headers()
        self.wfile.write(answer)

    def has_right_signature(self, body):
        """Checks AWS's Signature Version 4, for a request without a query."""
        fields = r"Credential=[^/]+/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        scope, names, signature = re.search(fields, self.headers["authorization"]).groups()
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";"))
        request = "\n".join(["POST", quote(self.path), "", headers, names, hashlib.sha256(body).hexdigest()])
        text = "\n".join(["AWS4-HMAC-SHA256", self.headers["x-amz-date"], scope, hashlib.sha256(request.encode()).hexdigest()])
        key = f"AWS4{AWS_SECRET}".encode()
        for part in [*scope.split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature and self.headers["host"] in (HOST, self.server.address)

    def log_message(self, *_):
        pass
