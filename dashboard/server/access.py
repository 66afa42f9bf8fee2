"""This module decides who may open the dashboard. `regulens serve` and `panel serve` both use it.

A visitor needs the token, as anyone on a shared machine can reach 127.0.0.1. A page's websocket
needs the signed session that the page was served with, which no other site can read. So the
address that the browser sees need not be known here, and proxies and tunnels work as they come.
"""

import hmac
import secrets
import socket
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.auth_provider import AuthProvider
from bokeh.server.views.autoload_js_handler import AutoloadJsHandler
from bokeh.util.token import check_token_signature, generate_secret_key
from tornado.web import Finish
from tornado.websocket import WebSocketHandler

TOKEN_PARAMETER = "regulens_token"  # JupyterHub takes `token` for its own
# A process has one token, which is drawn before `panel serve --num-procs` forks.
_TOKEN = secrets.token_urlsafe(24)
_SIGNING_KEY = generate_secret_key().encode()
_EVERYWHERE = ("", "0.0.0.0", "::")
_FORWARDING_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip")
_REFUSAL = f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>regulens</title>
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto">
<h1>This address lacks its token</h1>
<p>regulens printed the whole address when it started, in the terminal where it runs. Open that
one, or ask whoever started it. It ends in
<code style="white-space: nowrap">?{TOKEN_PARAMETER}=…</code>, and is new after each start.</p>
<p>Through a proxy or a tunnel, add that ending to the address that you use.</p>
"""


class Access(AuthProvider):
    """Access guards one app of a running Bokeh server, from the moment that it is made.

    The first request brings the token in its address, and later ones in a cookie. With
    `trusts_this_machine`, only visitors from elsewhere need it.
    """

    def __init__(
        self, server: Any, route: str, needs_token: bool, trusts_this_machine: bool = False
    ) -> None:
        self._needs_token = needs_token
        self._trusts_this_machine = trusts_this_machine
        self._address: str = server.address or ""
        self._port: int | None = server.port
        self._path = server.prefix + route
        self._cookie = f"regulens-{self._port}"  # a browser does not keep cookies apart by port
        super().__init__()
        # `panel serve` takes these only from its command line, so they are set on Bokeh's object.
        application = server._tornado
        self._context = application._applications[route]
        self._signing_key = application._secret_key = application.secret_key or _SIGNING_KEY
        application._sign_sessions = True
        application.auth_provider = self

    def local_address(self) -> str:
        """Return the address to open on this machine."""
        host = "localhost" if self._address in _EVERYWHERE else self._address
        return self._url(host, has_token=not (self._trusts_this_machine and _is_loopback(host)))

    def remote_address(self) -> str:
        """Return the address for other visitors. Looking up the machine's name can be slow."""
        host = socket.getfqdn() if self._address in _EVERYWHERE else self._address
        return self._url(host, has_token=True)

    def _url(self, host: str, has_token: bool) -> str:
        if ":" in host:
            host = f"[{host}]"
        query = f"?{TOKEN_PARAMETER}={_TOKEN}" if has_token and self._needs_token else ""
        return f"http://{host}:{self._port}{self._path}{query}"

    @property
    def get_user(self) -> Any:
        """Return the function with which Bokeh identifies a request. None refuses it."""
        return lambda handler: "visitor" if self._admits(handler) else None

    @property
    def get_login_url(self) -> Any:
        """Return the function that Bokeh calls for a refused request. There is no login page."""

        def refuse(handler: Any) -> str:
            handler.set_status(403)
            raise Finish(_REFUSAL)

        return refuse

    def _admits(self, handler: Any) -> bool:
        if getattr(handler, "application_context", None) is not self._context:
            return True  # the index, or another app of the same server
        if isinstance(handler, AutoloadJsHandler):
            return False  # it would give a signed session to any site that includes it
        if isinstance(handler, WebSocketHandler):
            if not self._has_signed_session(handler.request):
                return False
            handler.check_origin = lambda origin: True
        if not self._needs_token:
            return not self._is_rebound(handler.request)
        if _is_token(handler.get_query_argument(TOKEN_PARAMETER, "")):
            # With no path, the cookie keeps to the prefix that the browser sees, so the other users
            # of a hub are not sent it.
            handler.set_cookie(self._cookie, _TOKEN, path="", httponly=True, samesite="Lax")
            return True
        if _is_token(handler.get_cookie(self._cookie, "")):
            return True
        return self._trusts_this_machine and is_from_this_machine(handler.request)

    def _has_signed_session(self, request: Any) -> bool:
        session = request.headers.get("Sec-WebSocket-Protocol", "").rpartition(",")[2].strip()
        try:
            return check_token_signature(session, self._signing_key, signed=True)
        except (ValueError, TypeError):  # it is not ASCII, or not what Bokeh writes
            return False

    def _is_rebound(self, request: Any) -> bool:
        """Tell whether another site has pointed its own name at a server on 127.0.0.1.

        A proxy that passes on its own name also says that it forwards, which a page's websocket
        cannot do.
        """
        if not _is_loopback(self._address) or _is_forwarded(request):
            return False
        return not _is_loopback(request.host_name)


def token_query(request: Any) -> str:
    """Return the part of an address that holds the token, if this request came with the token."""
    given = [each.decode("latin-1") for each in request.arguments.get(TOKEN_PARAMETER, [])]
    has_token = any(map(_is_token, [*given, *request.cookies.values()]))
    return f"{TOKEN_PARAMETER}={_TOKEN}" if has_token else ""


def is_from_this_machine(request: Any) -> bool:
    """Tell whether a browser on this machine sent the request, with no proxy in between."""
    hosts = [request.remote_ip, request.host_name]
    if "Origin" in request.headers:  # it shows a proxy that does not say that it forwards
        hosts.append(urlsplit(request.headers["Origin"]).hostname or "")
    return all(map(_is_loopback, hosts)) and not _is_forwarded(request)


def _is_forwarded(request: Any) -> bool:
    return any(name in request.headers for name in _FORWARDING_HEADERS)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _is_token(text: str) -> bool:
    return hmac.compare_digest(text.encode(), _TOKEN.encode())
