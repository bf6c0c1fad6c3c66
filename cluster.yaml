# A cluster on AWS: one small head, and up to four spot GPU workers that exist only while there is work.
# From this folder:  ray up cluster.yaml  ...  ray down cluster.yaml
# The head is billed until `ray down`, and its disk until you terminate it. See docs/scale.md.
cluster_name: shorttune
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

# Ray's own security group admits SSH from outside, and nothing else. Ray gives the head an IAM role with full access to
# EC2 and S3. That role, the key pair and the security group outlive `ray down`, and cost nothing.
provider:
  type: aws
  region: us-west-2
  # `ray down` stops the head and keeps its disk, with any results that were not pulled. Spot workers are terminated.
  # Ray starts that head again only while its node_config and the SSH key are unchanged, so pull before you change them.
  # To be rid of it, terminate the instance whose tag ray-cluster-name is shorttune. On-demand workers would be kept too.
  cache_stopped_nodes: true

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 4}
    node_config:
      InstanceType: m6i.xlarge
      # Ubuntu with the latest NVIDIA driver, in any region. torch needs 580 or later, which setup-node.sh checks.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  gpu_worker:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g4dn.xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

# Listed one by one because Ray reads every byte under a mount, excluded or not.
# Ray never deletes a copied file: after removing a source file here, delete ~/shorttune/source on the nodes.
file_mounts:
  ~/shorttune/source/README.md: README.md
  ~/shorttune/source/constraints.txt: constraints.txt
  ~/shorttune/source/pyproject.toml: pyproject.toml
  ~/shorttune/source/graphs: graphs
  ~/shorttune/source/model: model
  ~/shorttune/source/scripts: scripts
  ~/shorttune/source/search_spaces: search_spaces
  ~/shorttune/source/tuner: tuner
rsync_exclude: [__pycache__]

setup_commands:
  - bash ~/shorttune/source/scripts/setup-node.sh 3.14.8 # Ray refuses a node whose Python differs even in the patch

head_start_ray_commands:
  # The role that Ray gives the head may not read SSM parameters, so workers get the head's own image.
  # This is no set-up command, as `ray up --restart-only` writes the file anew and skips those.
  - >-
    image=$(ec2metadata --ami-id) &&
    sed -i "s|resolve:ssm:[a-z0-9/._-]*ami-id|$image|g" ~/ray_bootstrap_config.yaml
  - ray stop
  - >-
    ulimit -n 65536;
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
