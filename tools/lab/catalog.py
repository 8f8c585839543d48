"""Changes to the lab's Keystone, each safe to repeat.

catalog.py DIR seed TYPE=NAME=URL...           make the lab's projects and users, and add these services
catalog.py DIR services TYPE=NAME=URL...       add services to every region, each with a user NAME
catalog.py DIR region REGION TYPE=NAME=URL...  make REGION a copy of RegionOne, but for these endpoints; an empty URL leaves one out
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from keystone_client import Admin

ADMIN = Admin(sys.argv[1])


def find(kind: str, **key: str) -> list[dict[str, Any]]:
    return list(ADMIN.call("GET", f"{ADMIN.auth_url}/{kind}s", params=key).json()[kind + "s"])


def ensure(kind: str, values: dict[str, str], **key: str) -> str:
    """Return the id of what has this key, once it exists and has these values."""
    for found in find(kind, **key):
        if any(found.get(name, value) != value for name, value in values.items()):
            ADMIN.call("PATCH", f"{ADMIN.auth_url}/{kind}s/{found['id']}", json={kind: values})
        return str(found["id"])
    return str(ADMIN.call("POST", f"{ADMIN.auth_url}/{kind}s", json={kind: key | values}).json()[kind]["id"])


@functools.cache
def role(name: str) -> str:
    return ensure("role", {}, name=name)


@functools.cache
def project(name: str) -> str:
    return "projects/" + ensure("project", {}, name=name, domain_id="default")


def user(name: str, domain: str, target: str, *roles: str) -> None:
    user_id = ensure("user", {"password": ADMIN.password}, name=name, domain_id=domain)
    for each in roles:
        ADMIN.call("PUT", f"{ADMIN.auth_url}/{target}/users/{user_id}/roles/{role(each)}")


def seed(*specs: str) -> None:
    for name in ("demo", "other"):
        user(name, "default", project(name), "member")
    domain = ensure("domain", {}, name="heat")
    user("heat_domain_admin", domain, "domains/" + domain, "admin")
    role("heat_stack_user")
    services(*specs)


def services(*specs: str) -> None:
    regions = find("region")
    for kind, name, url in (spec.split("=", 2) for spec in specs):
        service = ensure("service", {"name": name}, type=kind)
        for each in regions:
            for interface in ("public", "internal", "admin"):
                ensure("endpoint", {"url": url}, service_id=service, interface=interface, region_id=each["id"])
        user(name, "default", project("service"), "admin", "service")


def region(name: str, *specs: str) -> None:
    if name not in (found["id"] for found in find("region")):
        ADMIN.call("POST", ADMIN.auth_url + "/regions", json={"region": {"id": name}})
    urls = {ensure("service", {"name": service}, type=kind): url for kind, service, url in (spec.split("=", 2) for spec in specs)}
    for endpoint in find("endpoint", region_id="RegionOne"):
        url = urls.get(endpoint["service_id"], endpoint["url"])
        if url:
            ensure("endpoint", {"url": url}, service_id=endpoint["service_id"], interface=endpoint["interface"], region_id=name)


COMMANDS: dict[str, Callable[..., None]] = {"seed": seed, "services": services, "region": region}
COMMANDS[sys.argv[2]](*sys.argv[3:])
