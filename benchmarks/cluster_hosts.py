"""Machines made of namespaces, each with its own network, processes, home folder and sshd.

Use this only as root inside a network namespace of your own, which plays the laptop. Nothing routes out.
"""

import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import psutil

USER, HOME, COMMON = "researcher", "/mnt", "/srv"
"""On each host. `COMMON` is read-only, and holds the keys and what stands in for the package index."""
NUMBERS = {"laptop": 1, "head": 2, "first": 3, "second": 4}
ADDRESSES = {name: f"10.77.0.{number}" for name, number in NUMBERS.items()}

# Ray finds a machine's own address by the route to 8.8.8.8. Here it asks for the route to the head.
_SITECUSTOMIZE = f"""
import importlib.machinery, sys

class Redirect:
    def find_spec(self, name, path, target=None):
        if name != "ray._private.services":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        def execute_and_redirect(module):
            execute(module)
            find = module.node_ip_address_from_perspective
            module.node_ip_address_from_perspective = lambda address=None: find("{ADDRESSES["head"]}:53")
        spec.loader.exec_module = execute_and_redirect
        return spec

sys.meta_path.insert(0, Redirect())
"""


def shell(script: str) -> None:
    subprocess.run(["sh", "-ec", script], check=True)


def wait_for(what: str, condition: Callable[[], object], seconds: float) -> float:
    """Returns how long it took."""
    began = time.monotonic()
    while not condition():
        assert time.monotonic() - began < seconds, f"{what}: not within {seconds} s"
        time.sleep(0.5)
    return time.monotonic() - began


def lay_network(common: Path, variables: Mapping[str, str]) -> None:
    """The bridge, the keys and the files that all hosts read. `variables` are set in every login."""
    (common / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    (common / "hosts").write_text(
        "127.0.0.1 localhost\n" + "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
    )
    (common / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (common / "passwd").write_text(
        f"{USER}:*:0:0::{HOME}:/bin/bash\nsshd:*:100:65534::/run/sshd:/usr/sbin/nologin\n"
    )
    settings = " ".join(f"{name}={value}" for name, value in {"PYTHONPATH": COMMON, **variables}.items())
    (common / "sshd_config").write_text(
        f"HostKey {COMMON}/host_key\nAuthorizedKeysFile {COMMON}/key.pub\nPermitRootLogin prohibit-password\n"
        f"PasswordAuthentication no\nStrictModes no\nUsePAM no\nPidFile none\nSetEnv {settings}\n"
    )
    shell(f"""
        ssh-keygen -q -t ed25519 -N '' -f {common}/key
        ssh-keygen -q -t ed25519 -N '' -f {common}/host_key
        mount --bind {common}/hosts /etc/hosts
        mount --bind {common}/resolv.conf /etc/resolv.conf
        ip link set lo up
        ip link add bridge0 address {_mac("laptop")} type bridge
        ip address add {ADDRESSES["laptop"]}/24 dev bridge0
        ip link set bridge0 up
    """)


class Host:
    """It sees neither the folder `hidden` nor any other host's files."""

    def __init__(self, name: str, folder: Path, common: Path, hidden: Path) -> None:
        self.name, self.address, self.home = name, ADDRESSES[name], folder / "home"
        for inside in ("home/.local/bin", "tmp"):
            (folder / inside).mkdir(parents=True)
        (self.home / ".bashrc").touch()
        shutil.copy(common / "uv", self.home / ".local/bin")
        boot = f"""
            hostname {name}
            mount --bind {self.home} {HOME}
            mount --bind -o ro {common} {COMMON}
            mount --bind {folder}/tmp /tmp
            mount --bind {COMMON}/passwd /etc/passwd
            for empty in /dev/shm /run {hidden}; do mkdir -p $empty; mount -t tmpfs none $empty; done
            mkdir /run/sshd
            ip link set lo up
            touch {HOME}/booted
            /usr/sbin/sshd -D -E /tmp/sshd.log -f {COMMON}/sshd_config &
            wait
        """
        spaces = ["--net", "--pid", "--mount", "--uts", "--fork", "--mount-proc", "--kill-child"]
        self._process = subprocess.Popen(["unshare", *spaces, "sh", "-ec", boot], cwd="/")
        wait_for(f"{name} boots", (self.home / "booted").exists, 20)
        # With its neighbours fixed, a host hears no "unreachable" of another that has gone silent.
        neighbours = "; ".join(
            f"ip neighbour add {address} lladdr {_mac(other)} dev eth0"
            for other, address in ADDRESSES.items()
        )
        shell(f"""
            ip link add {name} type veth peer name eth0 address {_mac(name)} netns {self._process.pid}
            ip link set {name} master bridge0 up
            nsenter --net -t {self._process.pid} sh -ec '
                ip address add {self.address}/24 dev eth0; ip link set eth0 up
                {neighbours}'
        """)

    def unplug(self) -> None:
        """Its packets vanish, both ways. Its processes go on."""
        shell(f"ip link set {self.name} nomaster")

    def plug_in(self) -> None:
        shell(f"ip link set {self.name} master bridge0")

    def ray_processes(self) -> list[str]:
        names = []
        for process in psutil.Process(self._process.pid).children(recursive=True):
            try:
                if "/raysim-env/" in " ".join(process.cmdline()) or process.name().startswith("ray"):
                    names.append(process.name())
            except psutil.Error:
                continue
        return names

    def attempts_to_leave(self) -> int:
        """How often the kernel has found no route, which is so for every address outside."""
        names, counts = Path(f"/proc/{self._process.pid}/net/snmp").read_text().splitlines()[:2]
        return int(counts.split()[names.split().index("OutNoRoutes")])


def _mac(name: str) -> str:
    return f"02:77:00:00:00:{NUMBERS[name]:02x}"
