"""Object stores for tests and bench/latency.py: a faulty one in memory, and moto's S3 server on loopback."""

import asyncio
import contextlib
import logging
import os
import subprocess
import sys
import threading
import time
import urllib.request
from unittest import mock

from fsspec.asyn import AsyncFileSystem
from fsspec.implementations.memory import MemoryFileSystem


class Faulty(AsyncFileSystem):
    """fsspec's memory, as an asynchronous store that caches its answers, counts its reads and can spoil them."""

    protocol = "faulty"
    root_marker = "/"
    cachable = False

    def __init__(self, **options):
        super().__init__(**options)
        self.memory = MemoryFileSystem()
        self.reads, self.running, self.most_running, self.rounds = [], 0, 0, 0

    async def spoil(self, path, start, data):
        return data

    async def _info(self, path, **_):
        cached = [entry for entry in self.dircache.get(self._parent(path), []) if entry["name"] == path]
        return cached[0] if cached else self.memory.info(path)

    async def _ls(self, path, detail=True, **_):
        if path not in self.dircache:
            self.dircache[path] = self.memory.ls(path, detail=True)
        return self.dircache[path]

    async def _cat_ranges(self, *arguments, **options):
        self.rounds += 1
        return await super()._cat_ranges(*arguments, **options)

    async def _cat_file(self, path, start=None, end=None, **_):
        self.reads.append((path, start, end))
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        try:
            await asyncio.sleep(0)
            return await self.spoil(path, start, self.memory.cat_file(path, start, end))
        finally:
            self.running -= 1


class S3Server:
    """The server is another process, so that it does not share the GIL with its client."""

    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.options = {"key": "dummy-id", "secret": "dummy-secret", "endpoint_url": endpoint}

    def control(self, order):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.endpoint}/_/{order}") as reply:
            return reply.read().decode()

    def take_requests(self):
        """The method of each request since the last call, and the bytes of the replies."""
        *methods, size = self.control("take").split()
        return methods, int(size)


@contextlib.contextmanager
def s3_server():
    # With these no client looks for real credentials, a metadata address or a proxy.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "FSSPEC_"))} | {
        "AWS_ACCESS_KEY_ID": "dummy-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, __file__], env=environment, **pipes) as process:
        endpoint = f"http://127.0.0.1:{int(process.stdout.readline())}"
        with mock.patch.dict(os.environ, environment | {"AWS_ENDPOINT_URL": endpoint}, clear=True):
            yield S3Server(endpoint)


def serve():
    """Runs until standard input is closed."""
    from moto.s3.models import FakeKey
    from moto.server import create_backend_app
    from werkzeug.serving import make_server

    # moto would read a whole object from its file for each range.
    stored, values = FakeKey.value, {}

    def value_of(key):
        if key not in values:
            values[key] = stored.fget(key)
        return values[key]

    FakeKey.value = property(value_of, lambda key, value: (values.pop(key, None), stored.fset(key, value)))
    s3, requests, settings = (
        create_backend_app("s3"),
        [],
        dict.fromkeys(["latency", "ignore_pins", "short", "denied", "broken"], 0.0),
    )

    def application(request, start_response):
        if request["PATH_INFO"].startswith("/_/"):
            name, _, value = request["PATH_INFO"][3:].partition("=")
            start_response("200 OK", [])
            if value:
                settings[name] = float(value)
                return [b""]
            taken, requests[:] = requests[:], []
            return [" ".join([*(method for method, _ in taken), str(sum(size for _, size in taken))]).encode()]
        time.sleep(settings["latency"])
        if settings["ignore_pins"]:
            request.pop("HTTP_IF_MATCH", None)
        if settings["short"] and "HTTP_RANGE" in request:
            start_response("206 Partial Content", [("ETag", request["HTTP_IF_MATCH"])])
            return [b"PAR1"]
        if settings["broken"] and "HTTP_RANGE" in request:
            settings["broken"] -= 1
            start_response("206 Partial Content", [("ETag", request["HTTP_IF_MATCH"]), ("Content-Length", "9")])
            return [b"PAR1"]
        if settings["denied"] and "HTTP_RANGE" in request:
            start_response("403 Forbidden", [])
            return [b"<Error><Code>AccessDenied</Code><Message>no entry</Message></Error>"]
        body = b"".join(s3(request, start_response))
        requests.append((request["REQUEST_METHOD"], len(body)))
        return [body]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve()
