"""Spares Keystone from working the same thing out again. It relies on one process that takes one request at a time."""

from typing import Any

from keystone.models.token_model import TokenModel
from keystone.revoke.backends.sql import Revoke

Roles = list[dict[str, str]]

# By user and project. It is emptied before each request.
roles_of_this_request: dict[tuple[str, str], Roles] = {}


def look_up_roles_once() -> None:
    """Keystone looks a token's roles up each time that it mentions them, which is six times in a request."""
    look_up = TokenModel._get_project_roles

    def remembered(token: TokenModel) -> Roles:
        key = token.user_id, token.project_id
        if key not in roles_of_this_request:
            roles_of_this_request[key] = look_up(token)
        return [dict(role) for role in roles_of_this_request[key]]

    TokenModel._get_project_roles = remembered


def look_up_revocations_once() -> None:
    """Keystone 22 asks its database about a token at each use. The answer holds until something is revoked."""
    look_up = Revoke._list_token_events
    revoke = Revoke.revoke
    events_by_token: dict[str, list[object]] = {}

    def remembered(driver: Revoke, token: dict[str, Any]) -> list[object]:
        key = repr(token)
        if key not in events_by_token:
            events_by_token[key] = look_up(driver, token)
        return events_by_token[key]

    def revoke_and_forget(driver: Revoke, event: object) -> None:
        events_by_token.clear()
        revoke(driver, event)

    Revoke._list_token_events = remembered
    Revoke.revoke = revoke_and_forget
