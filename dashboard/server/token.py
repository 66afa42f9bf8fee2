"""This module requires a token of visitors, as anyone on a shared machine can reach 127.0.0.1."""

import hmac
import secrets
from typing import Any

from bokeh.server.auth_provider import AuthProvider
from tornado.web import HTTPError


class TokenAccess(AuthProvider):
    """TokenAccess lets in only the requests that have its random token.

    The first request brings the token in its address, and later ones in a cookie.
    """

    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self._cookie = f"regulens-{port}"  # a browser does not keep cookies apart by port
        super().__init__()

    @property
    def get_user(self) -> Any:
        """Return the function with which Bokeh identifies a request. None refuses it."""

        def visitor(request: Any) -> str | None:
            if self._is_valid(request.get_query_argument("token", "")):
                request.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
                return "visitor"
            return "visitor" if self._is_valid(request.get_cookie(self._cookie, "")) else None

        return visitor

    @property
    def get_login_url(self) -> Any:
        """Return the function that Bokeh calls for a refused request. There is no login page."""

        def refuse(_request: Any) -> str:
            raise HTTPError(403, reason="Open the address that regulens printed, with its token")

        return refuse

    def _is_valid(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self.token.encode())
