"""From `ray up` to `ray down` on a head and two workers made of namespaces, with a host lost on the way.

    sudo python -m benchmarks.cluster_rehearsal [cluster.yaml | docs/own-machines.yaml]

It needs Debian and root, and installs sshd, rsync and iproute2. The file's own set-up and start commands run
on every host. What differs: the provider is `local`; Python is this machine's; uv is already there and reads
a folder of wheels; and each host counts as one core.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from benchmarks.cluster_hosts import ADDRESSES, COMMON, USER, Host, lay_network, shell, wait_for

CHECKOUT = Path(__file__).resolve().parent.parent
SILENCE_LIMIT = 90
_TOOLS = {"/usr/sbin/sshd": "openssh-server", "ssh": "openssh-client", "rsync": "rsync", "ip": "iproute2"}

_STUDY = """
from pathlib import Path
from raysim import Sweep, read_network, simulate

def outbreak(rng, *, network, beta):
    from pace import dawdle  # a neighbouring module, which only the head has

    mark = int(rng.integers(2**62))
    dawdle(f"{beta}:{mark}")
    return {"size": simulate(network, beta=beta, gamma=0.5, seed=mark).size}

ring = read_network(Path(__file__).with_name("ring.txt"))
study = Sweep(outbreak, grid={"beta": [0.3, 0.6]}, fixed={"network": ring}, realizations=2000, seed=1)
"""
_PACE = """
import os, time

def dawdle(row):
    if os.path.exists(os.path.expanduser("~/slow")):
        with open(os.path.expanduser("~/trace"), "a") as trace:
            print(row, file=trace)
        time.sleep(0.2)
    while os.path.exists(os.path.expanduser("~/hold")):
        open(os.path.expanduser("~/held"), "w").close()
        time.sleep(0.1)
"""
_INFER = "raysim infer study/people.csv --time time --features x --blocks 2,3 --subsample-size 1000"


def download(folder: Path) -> None:
    """uv, and wheels of the versions that are installed here."""
    settings = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    project, pip = settings["project"], [sys.executable, "-m", "pip", "-qq"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    with tempfile.TemporaryDirectory() as scratch:
        versions = Path(scratch, "versions.txt")
        versions.write_text("".join(f"{one.name}=={one.version}\n" for one in distributions()))
        wheels = ["-c", versions, "-d", folder / "wheels", *wanted, *settings["build-system"]["requires"]]
        subprocess.run([*pip, "download", *wheels], check=True)
        subprocess.run([*pip, "install", "--target", scratch, "uv"], check=True)
        shutil.copy(Path(scratch, "bin/uv"), folder)


def prepare(folder: Path, downloads: Path) -> None:
    """All that needs the outside, and the laptop's copy of the checkout."""
    if missing := [package for tool, package in _TOOLS.items() if not shutil.which(tool)]:
        shell(f"apt-get update -qq; apt-get install -y -qq {' '.join(missing)}")
    if not (downloads / "uv").exists():
        download(downloads)
    shutil.copytree(downloads, folder / "common")
    (folder / "laptop").mkdir()
    sources = yaml.safe_load((CHECKOUT / "cluster.yaml").read_text())["file_mounts"].values()
    subprocess.run(
        ["rsync", "-a", "--exclude=__pycache__", *sources, folder / "laptop"], cwd=CHECKOUT, check=True
    )


def rehearsed(file: Path, key: Path) -> dict[str, Any]:
    """The cluster file, pointed at the hosts."""
    python = os.path.realpath(sys.executable)
    config = yaml.safe_load(re.sub(r"--python 3[\d.]+", f"--python {python}", file.read_text()))
    workers = [ADDRESSES["first"], ADDRESSES["second"]]
    config["provider"] = {"type": "local", "head_ip": ADDRESSES["head"], "worker_ips": workers}
    config["auth"] = {"ssh_user": USER, "ssh_private_key": str(key)}
    if types := config.get("available_node_types"):
        head = "local.cluster.node"  # under this name, Ray lets the local provider have node types
        config = yaml.safe_load(files("ray.autoscaler.local").joinpath("defaults.yaml").read_text()) | config
        for role in ("head", "worker"):  # as Ray does for any other name
            config[f"{role}_setup_commands"][:0] = config["setup_commands"]
        config |= {"head_node_type": head, "max_workers": 2}
        config["available_node_types"] = {
            head: types["head"] | {"node_config": {}},
            "worker": types["worker"] | {"node_config": {}, "resources": {"CPU": 1}},
        }
    else:
        start = config["head_start_ray_commands"]
        start[-1] = start[-1].replace("--head", "--head --num-cpus=1")
    start = config["worker_start_ray_commands"]
    start[-1] += " --num-cpus=1"
    return config


def write_study(folder: Path) -> None:
    import numpy as np

    folder.mkdir()
    (folder / "study.py").write_text(_STUDY)
    (folder / "pace.py").write_text(_PACE)
    (folder / "ring.txt").write_text(
        "".join(f"{i} {(i + step) % 200}\n" for i in range(200) for step in (1, 7))
    )
    rng = np.random.default_rng(0)
    feature = rng.normal(size=2000) + np.repeat([0, 6], 1000)
    times = np.ceil(np.log(rng.random(2000) * 3000 + 1) * np.repeat([4, 6], 1000))
    (folder / "people.csv").write_text("x,time\n" + "".join(map("{},{}\n".format, feature, times)))


class Laptop:
    """Runs commands in a copy of the checkout, with a home folder of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._log = folder / "laptop", folder / "laptop.log"
        self._variables = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": f"{folder / 'common'}:{self.folder}",
            "HOME": str(self.folder),
            "TMPDIR": str(folder),
            "LOGNAME": folder.name,  # Ray shares SSH connections by user and address, across rehearsals
        }

    def run(self, command: str) -> str:
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        with self._log.open("a") as log:
            print(f"$ {command}\n{done.stdout}", file=log)
        assert done.returncode == 0, f"{command} failed:\n{done.stdout[-3000:]}"
        return done.stdout

    def on_head(self, command: str) -> str:
        return self.run(f"ray exec cluster.yaml '{command}'")

    def status(self) -> dict[str, Any]:
        listed = re.search(r"\[\{.*\}\]", self.on_head("raysim status results/study --format json"))
        assert listed
        return dict(json.loads(listed[0])[0])


def rehearse(file: Path, folder: Path) -> None:
    from raysim import Results

    def passed(what: str) -> None:
        print(f"{time.monotonic() - began:5.0f} s  {what}", flush=True)

    def trace(host: Host) -> list[str]:
        return (host.home / "trace").read_text().split() if (host.home / "trace").exists() else []

    began, common, laptop = time.monotonic(), folder / "common", Laptop(folder)
    (common / "uv.toml").write_text(f'no-index = true\nfind-links = ["{COMMON}/wheels"]\n')
    lay_network(common, {"UV_CONFIG_FILE": f"{COMMON}/uv.toml"})
    head, first, second = hosts = [
        Host(name, folder / name, common, hidden=CHECKOUT) for name in ("head", "first", "second")
    ]
    config = rehearsed(file, common / "key")
    scales = "available_node_types" in config
    (laptop.folder / "cluster.yaml").write_text(yaml.safe_dump(config))
    write_study(laptop.folder / "study")
    for host in hosts:
        (host.home / "slow").touch()

    laptop.run("ray up -y --disable-usage-stats cluster.yaml")
    laptop.run("ray rsync-up cluster.yaml study/ study/")
    assert not scales or not any((host.home / "raysim-env").exists() for host in (first, second))
    passed("ray up installed the checkout on the head" + ", and started no worker" * scales)

    laptop.on_head("ray job submit --no-wait -- raysim run study/study.py --out results/study")
    wait_for("both workers run shards", lambda: trace(first) and trace(second), 900)
    assert bool(trace(head)) != scales
    assert not (first.home / "study").exists()
    wait_for("rows are stored", lambda: laptop.status()["rows"], 120)
    assert laptop.status()["state"] == "running"
    passed("both workers run the job's shards, without its files; raysim status says so")

    shell(f"ip address del {ADDRESSES['laptop']}/24 dev bridge0")
    (second.home / "hold").touch()  # or the shard might end, and be stored, just before the host goes silent
    wait_for("a row is held", (second.home / "held").exists, 60)
    stranded = trace(second)[-1]
    second.unplug()
    silent = time.monotonic()
    (second.home / "hold").unlink()
    wait_for("its work runs elsewhere", lambda: stranded in trace(first) + trace(head), SILENCE_LIMIT)
    passed(
        f"the laptop is offline; a silent host's work ran elsewhere after {time.monotonic() - silent:.0f} s"
    )
    shell(f"ip address add {ADDRESSES['laptop']}/24 dev bridge0")
    second.plug_in()
    for host in hosts:
        (host.home / "slow").unlink()
    wait_for("the sweep ends", (head.home / "results/study/summary.csv").exists, 300)
    assert laptop.status()["state"] == "finished"
    passed("the host came back, and the sweep finished")

    refusal = laptop.on_head("ray job submit --working-dir study -- raysim run study.py || true")
    assert "which Ray deletes when the job ends" in refusal, refusal
    laptop.on_head(f"ray job submit -- {_INFER} --out results/hidden")
    passed("raysim infer ran as a job; results that Ray would delete were refused")
    if scales:
        wait_for(
            "idle workers go", lambda: "raylet" not in first.ray_processes() + second.ray_processes(), 400
        )
        passed("the autoscaler took the idle workers away")

    laptop.run("ray rsync-down cluster.yaml results/ results/")
    laptop.run("ray down -y cluster.yaml")
    wait_for("Ray ends on every host", lambda: not any(host.ray_processes() for host in hosts), 180)
    passed("ray rsync-down and ray down; no process is left")

    laptop.run("raysim run study/study.py --out clean/study --workers 1")
    laptop.run(f"{_INFER} --out clean/hidden --workers 1")
    results, clean = laptop.folder / "results", laptop.folder / "clean"
    assert Results(results / "study").rows().equals(Results(clean / "study").rows())
    for name in ("study/summary.csv", "hidden/matrix.csv", "hidden/members.csv"):
        assert (results / name).read_bytes() == (clean / name).read_bytes(), name
    passed("rows, summary and inferred network equal those of one undisturbed process")
    assert (attempts := [host.attempts_to_leave() for host in hosts]) == [0, 0, 0], attempts
    passed("no host tried to reach the outside")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=CHECKOUT / "cluster.yaml")
    parser.add_argument("--downloads", type=Path, help="a folder in which to keep the wheels for next time")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        assert os.getppid() == 1, "this must run in namespaces of its own"
        rehearse(arguments.file, arguments.inside)
        return
    if platform.system() != "Linux" or os.geteuid() != 0:
        sys.exit("The rehearsal makes namespaces, which needs root on Linux.")
    folder = Path(tempfile.mkdtemp(prefix="rehearsal-", dir="/tmp"))
    prepare(folder, arguments.downloads or folder / "downloads")
    spaces = ["--net", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child"]
    again = [sys.executable, "-m", "benchmarks.cluster_rehearsal", arguments.file, "--inside", folder]
    if subprocess.run(["unshare", *spaces, "sh", "-c", '"$@"; exit', "sh", *again]).returncode:
        sys.exit(f"The rehearsal failed. The hosts' files and laptop.log are in {folder}.")
    print("The rehearsal passed.", flush=True)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
