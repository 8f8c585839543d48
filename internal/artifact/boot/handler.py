# cloud-init imports a part handler before it runs any command that may reboot, needs no right to execute it,
# and merges it with nothing.
import os
import subprocess

# A boothook may cut the first boot short, so cloud-init calls at every boot. This file's directory is the instance's own.
frequency = "always"


def list_types():  # type: () -> list[str]
    return []


def handle_part(_cloud, content_type, _filename, _payload):  # type: (object, str, str, str) -> None
    installed = __file__ + ".installed"
    if content_type == "__begin__" and not os.path.exists(installed):
        subprocess.check_call(["sh", __file__, "early"])
        open(installed, "w").close()
