"""Answers questions with cloud-init's own code, used as a library: a JSON list in, a JSON list out.

No datasource is made and no part is run. Includes are recorded, never fetched.
"""

import base64
import json
import logging
import sys
from collections.abc import Callable
from email.message import Message
from email.mime.text import MIMEText
from typing import Any

import yaml
from cloudinit import handlers, safeyaml, user_data, util
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

logging.disable(logging.CRITICAL)

# cloud-init 22 has a loader of its own, and 25 uses PyYAML's.
load_yaml = getattr(safeyaml, "load", yaml.safe_load)


class Processor(user_data.UserDataProcessor):
    def _do_include(self, content: str, append_msg: Message) -> None:
        self._attach_part(append_msg, MIMEText(content, "x-include-url", "utf-8"))


class NoPaths:
    def get_ipath(self, name: str) -> None:
        return None


def bundle(encoded: str) -> dict[str, Any]:
    parts = []
    merger = CloudConfigPartHandler(NoPaths())

    def visit(_: None, filename: str, payload: str | bytes, headers: dict[str, str]) -> None:
        kind = headers["Content-Type"]
        parts.append({"type": kind, "filename": filename, "saved_as": util.clean_filename(filename), "content": payload})
        if kind == "text/cloud-config":
            merger.handle_part(None, kind, filename, payload, None, headers)

    handlers.walk(Processor(None).process(base64.b64decode(encoded)), visit, None)
    return {"parts": parts, "value": merger.cloud_buf}


def load(text: str) -> dict[str, Any]:
    try:
        return {"value": load_yaml(text)}
    except Exception as error:
        return {"error": str(error) or "failed"}


def accepts(text: str) -> dict[str, Any]:
    answer = load(text)
    if "error" in answer:
        return answer
    return {} if isinstance(answer["value"], dict) else {"error": "not a mapping"}


def facts(_: str) -> dict[str, Any]:
    from cloudinit.config.schema import get_schema

    schema = get_schema()
    keys = [key for entry in schema["allOf"] for key in schema["$defs"][entry["$ref"].split("/")[-1]].get("properties", {})]
    keys += schema.get("properties", {})
    return {"value": {"keys": keys, "markers": handlers.INCLUSION_TYPES_MAP}}


QUESTIONS: dict[str, Callable[[str], dict[str, Any]]] = {"bundle": bundle, "load": load, "accepts": accepts, "facts": facts}
question = QUESTIONS[sys.argv[1]]
json.dump([question(item) for item in json.load(sys.stdin)], sys.stdout, default=repr)
