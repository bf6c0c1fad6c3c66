"""`worker_node.py ADDRESS CPUS GPUS` joins a cluster the way `ray.cluster_utils` does.

`ray start --address` would listen on the machine's own address, and these tests keep to loopback.
"""

import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

address, cpus, gpus = sys.argv[1:]
parameters = RayParams(
    gcs_address=address,
    node_ip_address="127.0.0.1",
    num_cpus=int(cpus),
    num_gpus=int(gpus),
    object_store_memory=10**8,
    dashboard_agent_listen_port=0,
)
node = Node(parameters, head=False)
sys.stdout.write("joined\n")
signal.pause()
