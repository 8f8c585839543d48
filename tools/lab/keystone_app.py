"""Keystone, for uWSGI."""

import importlib

import economy

economy.collect_seldom()
economy.trust_the_database()
application = importlib.import_module("keystone.server.wsgi").initialize_public_application()
