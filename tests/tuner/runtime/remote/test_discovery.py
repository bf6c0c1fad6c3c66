"""The launcher's traces are written by Ray's own code, so these tests notice when it changes them."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3
import pytest
from botocore.stub import ANY, Stubber
from ray._private.utils import write_ray_address
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.local.node_provider import LocalNodeProvider
from ray.autoscaler.sdk import bootstrap_config
from ray.autoscaler.tags import NODE_KIND_HEAD, TAG_RAY_NODE_KIND

from graphs.support import InputError, RunError
from graphs.support.yaml_files import read_yaml
from tuner.runtime.remote.discovery import find_cluster, on_head
from tuner.runtime.remote.ssh import Cluster, UnreachableError

ROOT = Path(__file__).parents[4]
INSTANCE = {"InstanceId": "i-1", "KeyName": "ray-key", "PublicIpAddress": "192.0.2.1"}


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """A checkout on a machine with an empty home and an empty temporary folder."""
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in "cluster.yaml", "cluster.onprem.yaml":
        shutil.copy(ROOT / name, folder)
    for variable, name in ("HOME", "home"), ("RAY_TMPDIR", "tmp"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.chdir(folder)
    return folder


def reboot():
    shutil.rmtree(tempfile.gettempdir())
    Path(tempfile.gettempdir()).mkdir()


def up_on_premise():
    config = read_yaml(Path("cluster.onprem.yaml"))
    provider = LocalNodeProvider(config["provider"], config["cluster_name"])
    provider.create_node({}, {TAG_RAY_NODE_KIND: NODE_KIND_HEAD}, 1)
    return provider


@pytest.fixture
def ec2(monkeypatch):
    """EC2's scripted answers, after `ray up cluster.yaml`."""
    for step in "fillout_available_node_types_resources", "bootstrap_config":
        monkeypatch.setattr(AWSNodeProvider, step, staticmethod(lambda config: config))
    bootstrap_config(read_yaml(Path("cluster.yaml")))
    client = boto3.Session("id", "secret", region_name="us-west-2").client("ec2")
    monkeypatch.setattr(boto3, "client", lambda *_, **__: client)
    with Stubber(client) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


def answer(ec2, *heads):
    reservations = [{"Instances": [head]} for head in heads]
    ec2.add_response("describe_instances", {"Reservations": reservations}, {"Filters": ANY})


def test_with_no_cluster_started_nothing_heavy_is_imported(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    script = (
        "import sys; from tuner.runtime.remote.discovery import find_cluster, on_head;"
        "print(find_cluster(None), on_head(), {'ray', 'boto3', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None False set()\n"


def test_an_on_premise_cluster_is_found_from_up_to_down(checkout, monkeypatch):
    provider = up_on_premise()
    monkeypatch.chdir(checkout / "scripts")
    expected = Cluster(checkout / "cluster.onprem.yaml", "HEAD_IP", "SSH_USER", Path("SSH_KEY_FILE"))
    assert find_cluster(None) == expected
    provider.terminate_node("HEAD_IP")
    assert find_cluster(None) is None
    reboot()
    assert find_cluster(None) is None


def test_a_cluster_is_remembered_across_a_reboot():
    up_on_premise()
    before = find_cluster(None)
    reboot()
    assert find_cluster(None) == before is not None


def test_outside_the_checkout_a_cluster_must_be_named(checkout, monkeypatch):
    up_on_premise()
    monkeypatch.chdir(checkout.parent)
    assert find_cluster(None) is None
    assert find_cluster(checkout / "cluster.onprem.yaml").host == "HEAD_IP"


def test_an_aws_cluster_is_found_from_up_to_down(ec2, checkout):
    answer(ec2, INSTANCE)
    key = Path.home() / ".ssh" / "ray-key.pem"
    expected = Cluster(checkout / "cluster.yaml", "192.0.2.1", "ubuntu", key, ("HostKeyAlias=i-1",))
    assert find_cluster(None) == expected
    reboot()
    answer(ec2)
    assert find_cluster(None) is None
    assert find_cluster(None) is None  # without asking again


@pytest.mark.parametrize(("word", "host"), [("no", "192.0.2.1"), ("yes", "10.0.0.1"), ("true", "10.0.0.1")])
def test_yes_and_no_mean_what_they_mean_to_ray(ec2, word, host):
    file = Path("cluster.yaml")
    file.write_text(file.read_text().replace("\nprovider:\n", f"\nprovider:\n  use_internal_ips: {word}\n"))
    answer(ec2, INSTANCE | {"PrivateIpAddress": "10.0.0.1"})
    assert find_cluster(None).host == host


def test_no_answer_from_aws_is_an_error(ec2):
    ec2.add_client_error("describe_instances", "RequestExpired")
    with pytest.raises(RunError, match=r"(?s)RequestExpired.*credentials, or add --local"):
        find_cluster(None)


def test_a_head_without_an_address_is_unreachable(ec2):
    answer(ec2, {"InstanceId": "i-1"})
    with pytest.raises(UnreachableError, match="i-1, has no address"):
        find_cluster(None)


def test_two_clusters_need_a_choice(ec2):
    answer(ec2, INSTANCE)
    up_on_premise()
    with pytest.raises(InputError, match="Choose one with --cluster"):
        find_cluster(None)


@pytest.mark.parametrize(("text", "message"), [(None, "Cannot read"), ("a: [", "Cannot read"), ("a: 1", "lacks")])
def test_a_bad_cluster_file_is_refused(text, message):
    if text:
        Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        find_cluster(Path("mine.yaml"))


def test_a_head_has_the_launchers_file_and_a_running_ray():
    (Path.home() / "ray_bootstrap_config.yaml").touch()
    assert not on_head()
    (Path(tempfile.gettempdir()) / "ray").mkdir()
    write_ray_address("192.0.2.1:6379")
    assert on_head()
    (Path.home() / "ray_bootstrap_config.yaml").unlink()
    assert not on_head()
