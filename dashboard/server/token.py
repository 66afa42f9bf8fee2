"""The token in the dashboard's address. Anyone on a shared machine can reach 127.0.0.1."""

import hmac
import secrets
from typing import Any

from bokeh.server.auth_provider import AuthProvider
from tornado.web import HTTPError


class TokenAccess(AuthProvider):
    """The first request brings the token in its address, and later ones in a cookie."""

    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self._cookie = f"regulens-{port}"  # a browser does not keep cookies apart by port
        super().__init__()

    @property
    def get_user(self) -> Any:
        def visitor(request: Any) -> str | None:
            if self._is_right(request.get_query_argument("token", "")):
                request.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
                return "visitor"
            return "visitor" if self._is_right(request.get_cookie(self._cookie, "")) else None

        return visitor

    @property
    def get_login_url(self) -> Any:
        def refuse(_request: Any) -> str:
            raise HTTPError(403, reason="Open the address that regulens printed, with its token")

        return refuse

    def _is_right(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())
