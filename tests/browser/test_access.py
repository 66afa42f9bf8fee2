"""Who may open the dashboard, directly and through proxies. Everything listens on 127.0.0.1."""

import asyncio
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from bokeh.util.token import generate_jwt_token
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from regulens.dashboard.server.access import Access, is_from_this_machine

FORWARDED = {"X-Forwarded-For": "192.0.2.7"}  # only a header; nothing is sent to this address
OTHER_SITE = {"Origin": "http://other.example"}


def fetch(url, headers=None):
    try:
        response = urlopen(Request(url, headers=headers or {}))
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, response.read().decode()


def is_refused(url, headers=None):
    status, page = fetch(url, headers)
    return status == 403 and "in the terminal where it runs" in page and "<script" not in page


def session_of(url):
    return re.search(r'"token":\s*"([^"]+)"', fetch(url)[1])[1]


def websocket_opens(url, session, headers=None):
    async def connect():
        page, _, query = url.replace("http", "ws").partition("?")
        request = HTTPRequest(f"{page.rstrip('/')}/ws?{query}", headers=headers)
        connection = await websocket_connect(request, subprotocols=["bokeh", session])
        answer = await connection.read_message()
        connection.close()
        while await connection.read_message():
            pass
        return "ACK" in answer

    with ThreadPoolExecutor(1) as thread, suppress(HTTPClientError):
        return thread.submit(asyncio.run, connect()).result()
    return False


@contextmanager
def proxy(url, rewrites_host, strips=""):
    """Forward another port to this server, and give its address. It keeps `token` for itself."""
    target = urlsplit(url).netloc

    def copy(read, to):
        with suppress(OSError):
            while data := read(1 << 16):
                to.sendall(data)
            to.shutdown(socket.SHUT_WR)

    class Forward(StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(lambda: self.rfile.readline().strip(b"\n") or b"\r", b"\r"))
            head = head.decode().replace("\r", "\r\n")
            if not head.startswith(f"GET {strips}/"):
                return
            head = re.sub(r"(?<=[?&])token=[^& ]*", "", head.replace(f"GET {strips}", "GET ", 1))
            if rewrites_host:
                head = re.sub(r"(?m)^Host: \S+", f"Host: {target}", head)
            head = head.replace("Connection: keep-alive", "Connection: close")
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server:
                server.sendall(f"{head}\r\n".encode())
                requests = Thread(target=copy, args=(self.rfile.read1, server), daemon=True)
                requests.start()
                copy(server.recv, self.connection)
                requests.join()  # since `rfile` is closed when this method returns

    with ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield url.replace(target, f"localhost:{server.server_address[1]}{strips}")
        server.shutdown()


@pytest.mark.parametrize("query", ["", "?regulens_token=", "?regulens_token=wrong"])
def test_without_the_token_a_page_only_says_where_to_find_it(demo_url, query):
    assert demo_url.startswith("http://127.0.0.1:")
    assert is_refused(demo_url.partition("?")[0] + query)


def test_a_websocket_needs_the_token_and_a_session_from_a_page(demo_url):
    address, _, token = demo_url.partition("?")
    assert websocket_opens(demo_url, session_of(demo_url))
    assert not websocket_opens(address, session_of(demo_url))
    # A site on another port of this machine is sent the cookie, but cannot read a page.
    assert not websocket_opens(demo_url, generate_jwt_token("guess"), OTHER_SITE)
    assert not websocket_opens(demo_url, "no.session", OTHER_SITE)
    assert is_refused(f"{address}autoload.js?bokeh-autoload-element=1&{token}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "route",
    [
        pytest.param({"rewrites_host": False}, id="tunnel"),
        pytest.param({"rewrites_host": True}, id="nginx"),
        pytest.param({"rewrites_host": True, "strips": "/user/ada/proxy/5006"}, id="hub"),
    ],
)
def test_the_page_works_through_a_proxy(demo_url, visit, route):
    with proxy(demo_url, **route) as url:
        visitor = visit(url, token="of the hub")
        expect(visitor.cells("rule").first).to_be_visible()
        (cookie,) = visitor.page.context.cookies()
        assert cookie["path"] == route.get("strips", "/")
        visitor.page.goto(url.partition("?")[0])  # now by the cookie
        visitor.arrive()
        expect(visitor.cells("rule").first).to_be_visible()
        visitor.page.goto("about:blank")


@contextmanager
def ssh_tunnel(url, sshd, folder):
    """Run the manual's command, and give the address through it. `sshd` listens on no port."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "sshd").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
    )
    (folder / "ssh").write_text(
        f"ProxyCommand {sshd} -i -e -f {folder}/sshd\nIdentityFile {folder}/user\nBatchMode yes\n"
        f"UserKnownHostsFile {folder}/known\nStrictHostKeyChecking no\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        ports = {"9000": str(free.getsockname()[1]), "5006": str(urlsplit(url).port)}
    manual = (Path(__file__).parents[2] / "docs/serving.md").read_text(encoding="utf-8")
    written = re.search(r"`ssh (.+?)`", manual)[1]
    arguments = re.sub("9000|5006", lambda port: ports[port[0]], written).split()
    command = ["ssh", "-F", folder / "ssh", *arguments, "echo connected; cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as ssh:
        try:
            assert "connected\n" in ssh.stdout
            yield url.replace(f":{ports['5006']}/", f":{ports['9000']}/")
        finally:
            ssh.terminate()


@pytest.mark.slow
def test_the_page_works_through_the_manuals_ssh_tunnel(demo_url, visit, tmp_path, lacking):
    sshd = shutil.which("sshd") or lacking("There is no sshd on PATH.")
    with ssh_tunnel(demo_url, sshd, tmp_path) as url:
        assert url != demo_url
        visitor = visit(url)
        expect(visitor.cells("rule").first).to_be_visible()
        visitor.page.goto("about:blank")


@pytest.mark.slow
def test_no_token_under_a_prefix_is_still_closed_to_other_sites(serving, demo_file, visit):
    with serving(demo_file, "--no-token", "--prefix", "/lab/regulens") as url:
        assert url.endswith("/lab/regulens/")
        with proxy(url, rewrites_host=True) as outer:
            visitor = visit(outer)
            expect(visitor.cells("rule").first).to_be_visible()
            visitor.page.goto("about:blank")
        assert not websocket_opens(url, generate_jwt_token("guess"), OTHER_SITE)
        named = {"Host": "other.example"}  # a site that points its own name at this machine
        assert is_refused(url, named)
        assert not websocket_opens(url, session_of(url), named)
        assert websocket_opens(url, session_of(url), named | FORWARDED)


@pytest.mark.slow
def test_panel_serve_opens_the_demo_at_once_but_only_on_this_machine(panel_serving, visit):
    with panel_serving() as url:
        assert url.endswith("/dashboard")
        visit(url)
        assert is_refused(url, FORWARDED)
        assert is_refused(url, {"Host": "lab.example"})
        assert not websocket_opens(url, session_of(url), FORWARDED)
        assert not websocket_opens(url, session_of(url), OTHER_SITE)
        with_token = re.search(r"another machine.* (\S+)\n", url.log.read_text())[1]
        assert websocket_opens(with_token, session_of(url), FORWARDED | OTHER_SITE)


@pytest.mark.slow
def test_panel_serve_guards_a_study_of_ones_own(panel_serving, demo_file):
    with panel_serving("--args", demo_file) as url:
        assert is_refused(url.partition("?")[0])
        assert websocket_opens(url, session_of(url))


@pytest.mark.slow
def test_no_token_or_panels_own_login_lifts_the_token(panel_serving, demo_file):
    with panel_serving("--args", demo_file, "--no-token") as url:
        assert "token" not in url
        assert fetch(url, FORWARDED)[0] == 200
    login = ["--basic-auth", "a password", "--cookie-secret", "a secret of some length" * 2]
    with panel_serving(*login, "--args", demo_file, says="app running at:") as url:
        status, page = fetch(url)
        assert (status, 'type="password"' in page) == (200, True)
        assert "regulens_token" not in url.log.read_text()


def test_the_demo_on_every_interface_has_a_plain_address_and_one_with_the_token(monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda: "lab.example")
    application = SimpleNamespace(_applications={"/dashboard": None}, secret_key=None)
    server = SimpleNamespace(address="0.0.0.0", port=5006, prefix="", _tornado=application)
    access = Access(server, "/dashboard", needs_token=True, trusts_this_machine=True)
    assert access.local_address() == "http://localhost:5006/dashboard"
    assert access.remote_address().startswith("http://lab.example:5006/dashboard?regulens_token=")


@pytest.mark.parametrize(
    ("remote_ip", "is_local"), [("127.0.0.1", True), ("::1", True), ("192.0.2.7", False)]
)
def test_only_the_loopback_interface_is_this_machine(remote_ip, is_local):
    request = SimpleNamespace(remote_ip=remote_ip, host_name="localhost", headers={})
    assert is_from_this_machine(request) == is_local
