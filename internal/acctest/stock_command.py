"""The least that os-collect-config needs to run `script` deployments. It keeps heat-config's record of those it has taken."""

import json
import os
import subprocess
import urllib.request
from pathlib import Path
from typing import Any

DEPLOYED = Path("var/lib/heat-config/deployed").absolute()


def run(config: dict[str, Any]) -> None:
    marker = DEPLOYED / f"{config['id']}.json"
    if config["group"] != "script" or marker.exists():
        return
    marker.write_text(json.dumps(config))
    inputs = {item["name"]: str(item.get("value")) for item in config["inputs"]}
    prefix = DEPLOYED / config["id"]
    script = prefix.with_suffix(".script")
    script.write_text(config["config"])
    script.chmod(0o700)
    environment = {**os.environ, **inputs, "heat_outputs_path": str(prefix)}
    done = subprocess.run([script], env=environment, capture_output=True, text=True, check=False)
    signal = {"deploy_stdout": done.stdout, "deploy_stderr": done.stderr, "deploy_status_code": done.returncode}
    for output in config["outputs"] or []:
        if (file := Path(f"{prefix}.{output['name']}")).exists():
            signal[output["name"]] = file.read_text()
    request = urllib.request.Request(
        inputs["deploy_signal_id"], json.dumps(signal).encode(), {"Content-Type": "application/json"}, method=inputs["deploy_signal_verb"]
    )
    urllib.request.urlopen(request, timeout=60).close()


DEPLOYED.mkdir(parents=True, exist_ok=True)
for path in os.environ["OS_CONFIG_FILES"].split(":"):
    if Path(path).name == "request.json":
        for deployment in json.loads(Path(path).read_text()).get("deployments", []):
            run(deployment)
