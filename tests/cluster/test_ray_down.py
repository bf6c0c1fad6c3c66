"""What Ray's own AWS provider does with cluster.yaml, on a mock of EC2."""

import boto3
from moto import mock_aws
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler.tags import TAG_RAY_LAUNCH_CONFIG, TAG_RAY_NODE_KIND

from graphs.support.yaml_files import read_yaml
from tests.cluster.hosts import CHECKOUT
from tuner.runtime.remote.aws import running_head


def test_the_head_and_its_disk_outlive_ray_down_and_come_back_with_ray_up(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
    file = CHECKOUT / "cluster.yaml"
    config = read_yaml(file)
    with mock_aws():
        ec2 = boto3.client("ec2", config["provider"]["region"])
        subnet = ec2.describe_subnets()["Subnets"][0]["SubnetId"]
        filled_in = {"ImageId": "ami-12345678", "SubnetIds": [subnet], "SecurityGroupIds": []}
        node_config = config["available_node_types"]["head"]["node_config"] | filled_in

        def up():
            provider = AWSNodeProvider(config["provider"], config["cluster_name"])
            provider.create_node(node_config, {TAG_RAY_NODE_KIND: "head", TAG_RAY_LAUNCH_CONFIG: "hash"}, 1)
            head = running_head(file, config)
            return provider, (head["InstanceId"], head["BlockDeviceMappings"][0]["Ebs"]["VolumeId"])

        provider, first = up()
        provider.terminate_nodes(provider.nodes_for_teardown({TAG_RAY_NODE_KIND: "head"}))
        assert running_head(file, config) is None
        assert up()[1] == first
