"""Prints the user data that Heat's own code would give Nova. Arguments: the metadata as JSON, the user's part, and the format."""

import json
import sys

from heat.engine.clients.os.nova import NovaClientPlugin

print(NovaClientPlugin.build_userdata(None, json.loads(sys.argv[1]), sys.argv[2], user_data_format=sys.argv[3]))
