"""Answers questions with cloud-init's own code, used as a library: a JSON list in, a JSON list out.

No datasource is made and no part is run. Includes are recorded, never fetched.
"""

import base64
import json
import logging
import sys
from email.mime.text import MIMEText

from cloudinit import handlers, safeyaml, user_data, util
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

logging.disable(logging.CRITICAL)


class Processor(user_data.UserDataProcessor):
    def _do_include(self, content, append_msg):
        self._attach_part(append_msg, MIMEText(content, "x-include-url", "utf-8"))


class NoPaths:
    def get_ipath(self, name):
        return None


def bundle(encoded):
    parts = []
    merger = CloudConfigPartHandler(NoPaths())

    def visit(_, filename, payload, headers):
        kind = headers["Content-Type"]
        parts.append({"type": kind, "filename": filename, "saved_as": util.clean_filename(filename), "content": payload})
        if kind == "text/cloud-config":
            merger.handle_part(None, kind, filename, payload, None, headers)

    handlers.walk(Processor(None).process(base64.b64decode(encoded)), visit, None)
    return {"parts": parts, "value": merger.cloud_buf}


def load(text):
    try:
        return {"value": safeyaml.load(text)}
    except Exception as error:
        return {"error": str(error) or "failed"}


def accepts(text):
    answer = load(text)
    if "error" in answer:
        return answer
    return {} if isinstance(answer["value"], dict) else {"error": "not a mapping"}


def facts(_):
    from cloudinit.config.schema import get_schema

    schema = get_schema()
    keys = [key for entry in schema["allOf"] for key in schema["$defs"][entry["$ref"].split("/")[-1]].get("properties", {})]
    return {"value": {"keys": keys, "markers": handlers.INCLUSION_TYPES_MAP}}


question = {"bundle": bundle, "load": load, "accepts": accepts, "facts": facts}[sys.argv[1]]
json.dump([question(item) for item in json.load(sys.stdin)], sys.stdout, default=repr)
