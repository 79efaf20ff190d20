"""Time every feature, through Python, the command line and Ray. Run it on an otherwise idle machine.

python -m benchmarks [PART ...] [--data FOLDER]
"""

import argparse
import os
import subprocess
import sys

PARTS = {
    "usual": "the targets in the usual case, beside the peers",
    "shapes": "lattices, hubs, paths, real networks, a slow rumour, few and many observers",
    "epidemic_speed": "Epidemic and Threshold, on static networks and on timed contacts",
    "waits": "each command from the shell, with start-up and first compilation",
    "engine": "scheduling, storing and two workers against one",
    "scale": "time and memory at a million nodes and ten million rows",
    "reading": "files, beside igraph and pandas",
    "arrival_speed": "the arrival locator",
    "snapshot_scale": "the posterior locator on large networks",
    "baselines": "the classic locators; run it by itself to give it the peers",
    "hidden_speed": "NPSML",
    "hidden_memory": "NPSML's memory, beside what it foresees",
    "cluster_driver": "what a shard and a row cost the driver",
}
DATA = {"shapes": "networks", "epidemic_speed": ""}


def main() -> None:
    listed = "\n".join(f"  {name:16}{text}" for name, text in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listed}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all")
    parser.add_argument(
        "--data", help="a folder whose networks/ and contacts/ have the real files that parts name"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; choose from {', '.join(PARTS)}")
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    failed = []
    for part in arguments.parts or PARTS:
        print(f"\n# {part}: {PARTS[part]}", flush=True)
        data = ["--data", f"{arguments.data}/{DATA[part]}"] if arguments.data and part in DATA else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *data], env=one_thread).returncode:
            failed.append(part)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()
