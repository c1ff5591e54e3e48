"""A lost password of root, and what an operator does about it."""

import json
from pathlib import Path

from support.advice import commands_in, status

from . import units

LOST_PASSWORD = "nobody-remembers-this-one"
NEW_PASSWORD = "zebra-lantern 'quartz' $HOME"
NEW_LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": NEW_PASSWORD}


def prepare_reset(finding):
    """Put the new login into the inventory, as the finding says. Returns the command that it prints."""
    (command,) = commands_in(finding)
    path = Path(command.inventories[0])
    inventory = json.loads(path.read_text())
    inventory["etcd"].setdefault("vars", {}).update(NEW_LOGIN)
    path.write_text(json.dumps(inventory))
    return command


def lose_the_password(scene):
    units.enable_authentication(scene.first, LOST_PASSWORD)


def reset_the_password(scene):
    finding = status(scene.lab, scene.groups).only_error("access-denied")
    prepare_reset(finding).run(scene.lab)
    scene.variables |= NEW_LOGIN
    scene.etcdctl_options = (f"--user=root:{NEW_PASSWORD}",)
