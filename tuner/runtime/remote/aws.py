"""Asking EC2 for the head of a cluster."""

from pathlib import Path
from typing import Any

from graphs.support import InputError, RunError
from tuner.runtime.remote.ssh import UnreachableError

__all__ = ["is_true", "running_head"]


def is_true(value: object) -> bool:
    """Ray reads a cluster's file as YAML 1.1, in which these words are true."""
    return str(value).lower() in ("true", "yes", "on")


def running_head(file: Path, config: dict[str, Any]) -> dict[str, Any] | None:
    """EC2's description of the head instance, or None if there is none.

    Ray's own look-up raises alike for a head that is gone and for one whose set-up failed.
    """
    try:
        import boto3  # type: ignore[import-untyped]
        from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
    except ImportError as error:
        raise InputError(f"Finding the cluster of {file} needs boto3. Run `pip install '.[aws]'`.") from error

    provider = config["provider"]
    filters = [
        {"Name": "instance-state-name", "Values": ["pending", "running"]},
        {"Name": "tag:ray-cluster-name", "Values": [config["cluster_name"]]},
        {"Name": "tag:ray-node-type", "Values": ["head"]},
    ]
    try:
        ec2 = boto3.client("ec2", region_name=provider["region"], **provider.get("aws_credentials", {}))
        reservations = ec2.describe_instances(Filters=filters)["Reservations"]
    except (BotoCoreError, ClientError) as error:
        raise RunError(
            f"The cluster of {file} was started, and AWS does not say whether it is still up: {error}\n"
            "Check your connection and AWS credentials, or add --local to run on this machine."
        ) from error
    if not reservations:
        return None
    head: dict[str, Any] = reservations[0]["Instances"][0]
    internal = is_true(provider.get("use_internal_ips"))
    address = head.get("PrivateIpAddress" if internal else "PublicIpAddress")
    if address is None:
        raise UnreachableError(file, f"its head, {head['InstanceId']}, has no address yet.")
    return head | {"Address": address}
