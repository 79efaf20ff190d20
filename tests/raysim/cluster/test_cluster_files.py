"""cluster.yaml against Ray's schema and a moto server, and the variant for one's own machines."""

import json
import re
import tomllib
from unittest import mock

import boto3
import pytest
import yaml
from packaging.requirements import Requirement
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.resource_demand_scheduler import ResourceDemandScheduler
from ray.autoscaler._private.util import prepare_config, validate_config

from raysim.cluster.aws_image import pin_image
from tests.running import ROOT

AWS, OWN = (yaml.safe_load((ROOT / name).read_text()) for name in ("cluster.yaml", "docs/own-machines.yaml"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.mark.parametrize("file", [AWS, OWN], ids=["aws", "own"])
def test_the_file_passes_rays_schema_pins_its_versions_and_reports_to_nobody(file):
    config = prepare_config(file)
    validate_config(config)
    setup = "\n".join(config["head_setup_commands"])
    (ray,) = (one for one in map(Requirement, PROJECT["project"]["dependencies"]) if one.name == "ray")
    assert re.search(r"ray==(\S+)", setup)[1] in ray.specifier
    assert re.search(r"--python 3\.\d+\.\d+ ", setup)
    assert "ray-wheels" not in json.dumps(config)  # the nightly that Ray falls back on
    for start in (config["head_start_ray_commands"][-1], config["worker_start_ray_commands"][-1]):
        assert "--disable-usage-stats" in start
    assert "RAY_USAGE_STATS_REPORT_URL=off:" in config["head_start_ray_commands"][-1]
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]


def test_both_files_bring_all_that_the_package_is_built_from_and_install_it_alike():
    built_from = {*PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], "pyproject.toml"}
    assert set(AWS["file_mounts"].values()) >= {*built_from, PROJECT["project"]["readme"]}
    assert all((ROOT / source).exists() for source in AWS["file_mounts"].values())
    for key in ("file_mounts", "setup_commands", "worker_setup_commands", "worker_start_ray_commands"):
        assert AWS[key] == OWN[key]
    assert AWS["head_setup_commands"][:-1] == OWN["head_setup_commands"]


@pytest.fixture(scope="module")
def config(aws_endpoint, tmp_path_factory):
    """As `ray up` completes it, with a key pair, a role and a security group made on the way."""
    with (
        mock.patch.dict("os.environ", HOME=str(tmp_path_factory.mktemp("home"))),
        mock.patch("ray.autoscaler._private.aws.config.time"),  # it sleeps for half a minute
    ):
        filled = AWSNodeProvider.fillout_available_node_types_resources(prepare_config(AWS))
        validate_config(filled)
        return AWSNodeProvider.bootstrap_config(filled)


@pytest.fixture
def ec2(config):
    return boto3.client("ec2", region_name=config["provider"]["region"])


def test_nothing_but_ssh_is_open_to_the_outside(config, ec2):
    groups = {
        group
        for kind in config["available_node_types"].values()
        for group in kind["node_config"]["SecurityGroupIds"]
    }
    (group,) = ec2.describe_security_groups(GroupIds=list(groups))["SecurityGroups"]
    outside = [rule for rule in group["IpPermissions"] if rule["IpRanges"] or rule["Ipv6Ranges"]]
    assert [(rule["IpProtocol"], rule["FromPort"], rule["ToPort"]) for rule in outside] == [("tcp", 22, 22)]


def test_nodes_start_as_spot_workers_on_the_heads_image_and_end_terminated(config, ec2, tmp_path):
    def launch(config, kind, **changes):
        node = config["available_node_types"][kind]["node_config"] | changes
        return list(provider.create_node(node, {"ray-node-type": kind}, 1))

    def described(ids):
        return [
            one
            for found in ec2.describe_instances(InstanceIds=ids)["Reservations"]
            for one in found["Instances"]
        ]

    provider = AWSNodeProvider(config["provider"], config["cluster_name"])
    assert config["available_node_types"]["head"]["node_config"]["ImageId"].startswith("resolve:ssm:")
    # AWS would resolve the image's name to an id, which moto does not.
    head = launch(config, "head", ImageId="ami-0123456789abcdef0", **config["head_node"])
    (on_head := tmp_path / "ray_bootstrap_config.yaml").write_text(json.dumps(config))
    pin_image(on_head)
    workers = launch(json.loads(on_head.read_text()), "worker")
    assert [(one["ImageId"], one["InstanceLifecycle"]) for one in described(workers)] == [
        ("ami-0123456789abcdef0", "spot")
    ]
    assert described(head)[0].get("InstanceLifecycle") != "spot"
    provider.terminate_nodes(head + workers)
    assert [one["State"]["Name"] for one in described(head + workers)] == ["terminated"] * 2
    assert not ec2.describe_volumes()["Volumes"]


@pytest.mark.parametrize(("waiting", "workers"), [(0, 0), (2, 1), (100, 7), (1000, 16)])
def test_waiting_shards_start_workers_from_zero_and_never_fit_on_the_head(config, waiting, workers):
    provider = mock.Mock()
    provider.node_tags.return_value = {"ray-node-type": "head", "ray-user-node-type": "head"}
    scheduler = ResourceDemandScheduler(
        provider, config["available_node_types"], config["max_workers"], "head", config["upscaling_speed"]
    )
    to_launch, _ = scheduler.get_nodes_to_launch(
        ["head"], {}, [{"CPU": 1}] * waiting, {}, [], {}, [], mock.Mock(node_availabilities={})
    )
    assert to_launch.get("worker", 0) == workers
