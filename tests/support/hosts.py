"""Machines of the tests' own: network namespaces that reach only each other."""

import ctypes
import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.service import until

CLONE_NEWNET = 0x40000000
NEEDS = "These tests make network namespaces, so they need Linux, root and iproute2. Run them with sudo."


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=60)
    assert not done.returncode, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


class Network:
    """A network namespace, which has only loopback until it is plugged into a switch."""

    def __enter__(self):
        if os.geteuid() or not shutil.which("ip"):
            raise RuntimeError(NEEDS)
        self.port = f"to-{uuid.uuid4().hex[:8]}"
        self.name = f"jarvis-test-{self.port}"
        run("ip", "netns", "add", self.name)
        self.ip("link", "set", "lo", "up")
        return self

    def __exit__(self, *_):
        run("ip", "netns", "delete", self.name)

    def ip(self, *words):
        run("ip", "-n", self.name, *words)

    @contextmanager
    def entered(self):
        """Move this thread here, and with it every socket, thread and process that it goes on to make."""
        with Path("/proc/thread-self/ns/net").open() as before, Path("/run/netns", self.name).open() as here:
            _join(here)
            try:
                yield
            finally:
                _join(before)


class Switch(Network):
    """Joins networks. A cut is made here, since a host that dropped its own packets would know of it."""

    def __enter__(self):
        super().__enter__().ip("link", "add", "hub", "up", "type", "bridge")
        return self

    def plug(self, network, address):
        self.ip("link", "add", network.port, "type", "veth", "peer", "name", "wire", "netns", network.name)
        self.ip("link", "set", network.port, "master", "hub", "up")
        network.ip("address", "add", f"{address}/24", "dev", "wire")
        network.ip("link", "set", "wire", "up")

    @contextmanager
    def cut_off(self, network):
        self.ip("link", "set", network.port, "nomaster")
        try:
            yield
        finally:
            self.ip("link", "set", network.port, "master", "hub")


def _join(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), NEEDS)


class Host:
    """A machine on `network`, with its own name, processes and mounts. Each of `disks` is an empty folder there."""

    def __init__(self, network, name, *disks):
        self.network, self.name, self.disks, self.children = network, name, disks, []

    def __enter__(self):
        apart = ["unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
        reaper = ["sh", "-c", "echo; cat; :"]  # it ends with its input, and so with the tests, however they end
        command = ["ip", "netns", "exec", self.network.name, *apart, *reaper]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), NEEDS
        [self._init] = psutil.Process(self._holder.pid).children()
        run(*self.command("hostname", self.name))
        for disk in self.disks:
            run(*self.command("mount", "-t", "tmpfs", "disk", disk))
        return self

    def __exit__(self, *_):
        self._holder.communicate()
        for child in self.children:
            child.wait()

    def command(self, *words):
        return ["nsenter", f"--target={self._init.pid}", "--net", "--mount", "--uts", "--pid", *map(str, words)]

    def path(self, path):
        """Where the tests see one of its files."""
        return Path(f"/proc/{self._init.pid}/root{path}")

    def spawn(self, *words, **options):
        self.children.append(subprocess.Popen(self.command(*words), **options))
        return self.children[-1]

    @staticmethod
    def program(child):
        """The process that a spawned `nsenter` stands for, which is the one to signal."""
        return until(psutil.Process(child.pid).children)[0]
