"""The cluster files, checked offline."""

import json
import re
import subprocess
import tomllib

import botocore.session
import pytest
from botocore.validate import ParamValidator
from ray.autoscaler._private.util import prepare_config, validate_config

from graphs.support.yaml_files import read_yaml
from tests.cluster.hosts import CHECKOUT

AWS, ON_PREMISE = (read_yaml(CHECKOUT / name) for name in ("cluster.yaml", "cluster.onprem.yaml"))
NODE_TYPES = AWS["available_node_types"]


@pytest.mark.parametrize("config", [AWS, ON_PREMISE], ids=["aws", "on-premise"])
def test_passes_rays_schema_with_token_authentication(config):
    prepared = prepare_config(config)
    validate_config(prepared)
    assert prepared["auth_mode"] == "token"
    assert "nightly" not in str(prepared) and "ray-wheels" not in str(prepared)


@pytest.mark.parametrize("node_type", NODE_TYPES)
def test_node_config_is_a_valid_request_to_ec2(node_type):
    shape = botocore.session.get_session().get_service_model("ec2").operation_model("RunInstances").input_shape
    request = NODE_TYPES[node_type]["node_config"] | {"MinCount": 1, "MaxCount": 1}
    assert ParamValidator().validate(request, shape).generate_report() == ""
    assert request["InstanceType"] in shape.members["InstanceType"].enum  # which the validator skips


def test_aws_workers_are_spot_gpus_that_scale_to_zero_behind_rays_security_group():
    worker = NODE_TYPES["gpu_worker"]
    assert (worker["min_workers"], worker["resources"]["GPU"]) == (0, 1)
    assert worker["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert "security_group" not in AWS["provider"]


def test_aws_workers_get_the_heads_image(tmp_path):
    bootstrap = tmp_path / "ray_bootstrap_config.yaml"
    bootstrap.write_text(json.dumps(AWS))  # as Ray writes it
    command = AWS["head_start_ray_commands"][0]  # which `ray up --restart-only` runs too
    script = f"ec2metadata() {{ echo ami-123; }}; {command}"
    subprocess.run(["bash", "-c", script], env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}, check=True)
    node_types = json.loads(bootstrap.read_text())["available_node_types"]
    assert node_types["gpu_worker"]["node_config"]["ImageId"] == "ami-123"


def test_both_files_install_every_package_in_the_same_way():
    for key in "file_mounts", "rsync_exclude", "setup_commands":
        assert AWS[key] == ON_PREMISE[key]
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    packages = {name.rstrip("*") for name in project["tool"]["setuptools"]["packages"]["find"]["include"]}
    assert packages <= set(AWS["file_mounts"].values())


def test_every_node_gets_the_same_patch_of_python_and_an_old_driver_is_refused(tmp_path):
    (command,) = ON_PREMISE["setup_commands"]
    assert re.search(r"setup-node.sh 3\.\d+\.\d+$", command)
    (tmp_path / "shorttune" / "source").mkdir(parents=True)
    script = f"nvidia-smi() {{ echo 570.86.15; }}; set -- 3.14.8; . {CHECKOUT}/scripts/setup-node.sh"
    done = subprocess.run(["bash", "-c", script], env={"HOME": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, "driver is 570.86.15, and torch needs 580" in done.stderr) == (1, True)
