"""Fits a run of ansible-playbook to one machine, and ends a run that would silently do the wrong thing.

Ansible loads a callback plugin that lies beside the playbook, once it has read the inventory and before any task. Only then
is it known which hosts there are. Ansible ignores a callback's exceptions, so a refusal exits.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, TypedDict

from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase
from ansible.plugins.connection.local import Connection
from ansible.template import Templar
from ansible.vars.manager import VariableManager


class Settings(TypedDict):
    """See pluginSettings in ansible_plugin.go."""

    limit: bool
    hosts: list[str]
    no_host: str
    no_match: str
    every_play: bool
    keep_dir: bool
    remote_tmp: str
    checked_path: str


def refuse(reason: str) -> NoReturn:
    print("\nheat-agent refuses: " + " ".join(reason.split()), flush=True)
    sys.exit(1)


def tasks_in(items: Iterable[Block | Task]) -> Iterator[Task]:
    for item in items:
        if isinstance(item, Block):
            yield from tasks_in([*item.block, *item.rescue, *item.always])
        elif not item.implicit:
            yield item


def changes_inventory(task: Task) -> bool:
    return task.action.rsplit(".", 1)[-1] in ("add_host", "group_by")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "heat_agent"

    settings: Settings
    variables: VariableManager
    inventory: InventoryManager
    play: Play
    # host is the inventory's name for this machine, if the run is limited to that.
    host = ""
    any_play_matched = False

    def __init__(self) -> None:
        super().__init__()
        # A task that starts Ansible again in the same directory does not inherit the settings.
        text = os.environ.pop("HEAT_AGENT_ANSIBLE", "")
        self.disabled = not text
        if text:
            self.settings = json.loads(text)

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        try:
            self.start(playbook.get_plays())
        except Exception as error:  # an unlimited run must not go on
            refuse(f"the playbook could not be checked: {error}")
        with open(self.settings["checked_path"], "w"):
            pass

    def start(self, plays: list[Play]) -> None:
        if self.settings["keep_dir"]:  # Ansible has no setting for where local tasks start
            Connection.cwd = property(lambda self: None, lambda self, value: None)
        if not plays:
            return
        self.variables = plays[0].get_variable_manager()
        self.inventory = self.variables._inventory
        if self.settings["limit"]:
            self.limit_to_this_machine()
        for play in plays:
            tasks = self.selected_tasks(play)
            self.check_ahead(play, tasks)
            if any(changes_inventory(task) for task in tasks):
                return  # the later plays' hosts are known only when they start

    def limit_to_this_machine(self) -> None:
        known = [name for name in self.settings["hosts"] if name in self.inventory.hosts or name == "localhost"]
        if not known:
            refuse(self.settings["no_host"])
        self.host = known[0]
        self.inventory.subset([self.host, "localhost"])
        localhost = self.inventory.get_host("localhost").name  # an inventory may list it as 127.0.0.1 or ::1
        others = {host.name for host in self.inventory.get_hosts("all")} - {self.host, localhost}
        if others:
            refuse(f"the host {self.host!r} has the name of a group, or of a pattern that matches other hosts; rename it")
        # These win over the inventory's host_vars, and leave alone the hosts that a task delegates to.
        for name in (self.host, localhost):
            self.variables.set_host_variable(name, "ansible_connection", "local")
            self.variables.set_host_variable(name, "ansible_remote_tmp", self.settings["remote_tmp"])
        if localhost != self.host and localhost in self.inventory.hosts:
            self.match_only_by_itself(localhost)

    def match_only_by_itself(self, localhost: str) -> None:
        """A listed localhost stands for the controller. Its turn in a play for all would run on this machine."""
        match = self.inventory._match_one_pattern

        def match_without_localhost(pattern: str) -> list[Host]:
            hosts: list[Host] = match(pattern)
            if len(hosts) == 1:
                return hosts
            return [host for host in hosts if host.name != localhost]

        self.inventory._match_one_pattern = match_without_localhost
        self.inventory.clear_caches()

    def selected_tasks(self, play: Play) -> list[Task]:
        """Returns the tasks that the tags leave. Those of an include are known only when it runs."""
        values = self.variables.get_vars(play=play)
        return list(tasks_in(block.filter_tagged_tasks(values) for block in play.compile()))

    def evaluate(self, play: Play, value: Any, values: dict[str, Any]) -> Any:
        return Templar(loader=play.get_loader(), variables=values).template(value)

    def check_ahead(self, play: Play, tasks: list[Task]) -> None:
        try:
            pattern = self.evaluate(play, play.hosts, self.variables.get_vars(play=play))
        except AnsibleError:
            return  # an earlier play may set the variable
        if not self.inventory.get_hosts(pattern):
            self.check_unmatched(play, tasks)
            return
        handlers = tasks_in([*play.compile_roles_handlers(), *play.handlers])
        for task in [*tasks, *handlers]:
            if task.run_once is True:  # a template is looked at when its task starts
                self.check_run_once(task, pattern)

    def check_unmatched(self, play: Play, tasks: list[Task]) -> None:
        if self.settings["every_play"] and tasks:
            hosts = play.hosts if isinstance(play.hosts, str) else ", ".join(play.hosts)
            refuse(
                f"the play {play.get_name()!r} has the hosts {hosts}, which do not match this machine, "
                "so it would never run. Put the machine in its groups with options.groups, or ship an inventory"
            )

    def check_run_once(self, task: Task, pattern: list[str]) -> None:
        if not self.host:
            return
        hosts = set(self.inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True))
        if any(host.name != self.host for host in hosts):  # such as localhost, which every machine is
            hosts.update(self.inventory.hosts.values())
            hosts.discard(self.inventory.get_host("localhost"))
        if len(hosts) > 1:
            refuse(
                f"the task {task.get_name()!r} has run_once, but each machine runs Ansible by itself, so several would run it. "
                "Give it a play with one of the inventory's hosts, or put `when: inventory_hostname == ...` in the place of run_once"
            )

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self.play = play
        if self.inventory.get_hosts(play.hosts):
            self.any_play_matched = True
        else:
            self.check_unmatched(play, self.selected_tasks(play))

    def v2_playbook_on_task_start(self, task: Task, is_conditional: bool) -> None:
        self.check_starting(task)

    def v2_playbook_on_handler_task_start(self, task: Task) -> None:
        self.check_starting(task)

    def check_starting(self, task: Task) -> None:
        if not self.host or not task.run_once:
            return
        values = self.variables.get_vars(play=self.play, host=self.inventory.get_host(self.host), task=task)
        if self.evaluate(self.play, task.run_once, values):
            self.check_run_once(task, self.play.hosts)

    def v2_playbook_on_stats(self, stats: object) -> None:
        if hasattr(self, "play") and not self.any_play_matched:
            refuse(self.settings["no_match"])
