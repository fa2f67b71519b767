"""Does what the hook must leave alone: it calls two servers of its own, and opens connections that carry no HTTP."""

import gc
import sys

assert not {"socket", "ssl", "json", "typing"} & set(sys.modules), "The hook slows the start of every process."
assert not gc.isenabled(), "The sitecustomize beside this file has not run."

import os
import socket
import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.request import ProxyHandler, build_opener

from shop_model import ask_model


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        with open("served", "a") as file:
            file.write("x")
        self.send_response(204)
        self.end_headers()


class ServerLikeUvloop(HTTPServer):
    def server_activate(self) -> None:
        super(socket.socket, self.socket).listen()


for server_class, proxies in ((HTTPServer, None), (ServerLikeUvloop, {})):
    server = server_class(("127.0.0.1", 0), Handler)
    Thread(target=server.serve_forever, daemon=True).start()
    build_opener(ProxyHandler(proxies)).open(f"http://127.0.0.1:{server.server_port}/")

with socket.create_connection(("127.0.0.1", int(os.environ["DATABASE_PORT"]))) as database:
    print(database.recv(100).decode())

with socket.create_connection(("127.0.0.1", int(os.environ["SHOP_PORT"]))) as shop:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(shop, server_hostname="127.0.0.1")
        sys.exit("A root that the client was never given was accepted.")
    except ssl.SSLCertVerificationError:
        pass

ask_model()
