"""Signing in to the lab's Keystone."""

from pathlib import Path
from typing import Any

import requests
import yaml


class Admin:
    """The lab's administrator, signed in. A request through `http` raises unless it succeeds."""

    def __init__(self, lab_dir: str) -> None:
        auth = yaml.safe_load(Path(lab_dir, "clouds.yaml").read_text())["clouds"]["admin"]["auth"]
        self.auth_url: str = auth["auth_url"]
        self.password: str = auth["password"]
        self.http = requests.Session()
        self.http.hooks["response"] = [lambda reply, **_: reply.raise_for_status()]

        domain = {"id": "default"}
        user = {"name": auth["username"], "domain": domain, "password": self.password}
        identity = {"methods": ["password"], "password": {"user": user}}
        scope = {"project": {"name": auth["project_name"], "domain": domain}}
        reply = self.http.post(self.auth_url + "/auth/tokens", json={"auth": {"identity": identity, "scope": scope}}, timeout=60)
        self.http.headers["X-Auth-Token"] = reply.headers["X-Subject-Token"]
        # RegionOne's public URL for each type of service.
        self.endpoints: dict[str, str] = {
            service["type"]: endpoint["url"]
            for service in reply.json()["token"]["catalog"]
            for endpoint in service["endpoints"]
            if (endpoint["region"], endpoint["interface"]) == ("RegionOne", "public")
        }

    def call(self, method: str, url: str, **options: Any) -> requests.Response:
        """Make a request that ends, however busy the machine is."""
        return self.http.request(method, url, **{"timeout": 180, **options})
