"""Keystone, for uWSGI."""

import importlib
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import economy
import keystone_economy

economy.collect_seldom()
economy.trust_the_database()
keystone_economy.look_up_roles_once()
keystone_economy.look_up_revocations_once()
keystone: WSGIApplication = importlib.import_module("keystone.server.wsgi").initialize_public_application()
turn = threading.Lock()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Take one request at a time. Keystone keeps the token in a shared field, so threads would judge each other's."""
    with turn:
        keystone_economy.roles_of_this_request.clear()
        return keystone(environ, start_response)
