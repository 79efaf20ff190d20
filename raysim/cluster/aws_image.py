"""Give an AWS cluster's workers the image that its head runs. cluster.yaml calls this on the head.

The file names its image by a Systems Manager parameter, so that it is current in every region. Launching
by such a name needs the right ssm:GetParameters, which the role that Ray makes for the head lacks.
"""

import json
import sys
from pathlib import Path

import boto3


def pin_image(bootstrap_config: Path) -> None:
    """Rewrite the autoscaler's copy of the cluster file, which Ray stores as JSON."""
    config = json.loads(bootstrap_config.read_text())
    nodes = [node_type["node_config"] for node_type in config["available_node_types"].values()]
    heads = config["available_node_types"][config["head_node_type"]]["node_config"].get("ImageId", "")
    if not heads.startswith("resolve:ssm:"):
        return
    wanted = {
        "tag:ray-cluster-name": config["cluster_name"],
        "tag:ray-node-type": "head",
        "instance-state-name": "running",
    }
    found = boto3.client("ec2", region_name=config["provider"]["region"]).describe_instances(
        Filters=[{"Name": name, "Values": [value]} for name, value in wanted.items()]
    )
    for node in nodes:
        if node.get("ImageId") == heads:
            node["ImageId"] = found["Reservations"][0]["Instances"][0]["ImageId"]
    bootstrap_config.write_text(json.dumps(config))


if __name__ == "__main__":
    pin_image(Path(sys.argv[1]))
