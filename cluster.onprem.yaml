# A cluster of your own Linux machines, reached over SSH. Fill in the four values in capitals.
# From this folder:  ray up cluster.onprem.yaml  ...  ray down cluster.onprem.yaml
# See docs/scale.md.
cluster_name: shorttune-onprem
auth_mode: token

provider:
  type: local
  head_ip: HEAD_IP
  worker_ips: [WORKER_IPS]

auth:
  ssh_user: SSH_USER
  ssh_private_key: SSH_KEY_FILE # no passphrase: the head gets a copy, to reach the workers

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
  - ray stop
  # Under Ray's newer autoscaler, workers of the `local` provider never join.
  - >-
    ulimit -n "$(ulimit -Hn)";
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n "$(ulimit -Hn)"; ray start --address=$RAY_HEAD_IP:6379
