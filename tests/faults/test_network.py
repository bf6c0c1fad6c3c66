"""A local search keeps to loopback, on a machine that has another address."""

import os
import shutil
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest

from tests.faults.audit import audit

pytestmark = pytest.mark.faults

ADDRESS = "10.78.0.1"
UNSHARE = ("unshare", "--net", "--mount", "--uts")
# Both ends of the link stay inside, and there is no default route. The host's name stands for the address.
BOOT = f"""
set -e
ip link set lo up
ip link add name inner type veth peer name outer
ip address add {ADDRESS}/32 dev inner
ip link set inner up
ip link set outer up
hostname lab
printf '127.0.0.1 localhost\\n{ADDRESS} lab\\n' > hosts
mount --bind hosts /etc/hosts
echo ready
exec sleep infinity
"""


@pytest.fixture
def host(lab, unavailable):
    """The id of a process in the namespaces."""
    if os.geteuid() or not shutil.which("ip") or subprocess.run([*UNSHARE, "true"]).returncode:
        unavailable("needs root and iproute2, for a network namespace")
    holder = lab.start(*UNSHARE, "sh", "-c", BOOT)
    holder.until_it_says("ready")
    return holder.process.pid


def inside(lab, host, *words):
    return lab.start("nsenter", f"--target={host}", "--net", "--mount", "--uts", f"--wd={lab.folder}", *words)


def addresses(host):
    """Both ends of every socket in the namespace, as (protocol, state, address, port)."""
    found = set()
    for protocol in ("tcp", "tcp6", "udp", "udp6"):
        table = Path(f"/proc/{host}/net/{protocol}")
        for line in table.read_text().splitlines()[1:] if table.exists() else []:
            _, local, remote, state, *_ = line.split()
            for digits, port in (end.split(":") for end in (local, remote) if not end.endswith(":0000")):
                words = (int(digits[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(digits), 8))
                address = ip_address(b"".join(words))
                found.add((protocol, state, getattr(address, "ipv4_mapped", None) or address, int(port, 16)))
    return found


def attempts_to_leave(host):
    """The kernel counts each attempt to reach an address that has no route, however brief."""
    names, values = (line.split() for line in Path(f"/proc/{host}/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


def test_the_embedded_ray_keeps_to_loopback(lab, host):
    driver = inside(lab, host, sys.executable, "-m", "tuner.search", *lab.flags(2), "--max-concurrent", 1)
    seen = set()
    driver.until(lambda: seen.update(addresses(host)) or driver.process.poll() is not None, "the end", 0.1)
    driver.finish()
    audit(lab, 2)
    assert sum(state == "0A" for _, state, _, _ in seen) >= 3  # listeners: Ray's store, its node and a worker
    assert not {entry for entry in seen if not entry[2].is_loopback}
    assert attempts_to_leave(host) == 0


def test_the_probes_notice_a_listener_and_an_attempt_to_leave(lab, host):
    script = f"""
import signal, socket, subprocess
listener = socket.create_server((socket.gethostbyname(socket.gethostname()), 0))
subprocess.run("ip address del {ADDRESS}/32 dev inner".split(), check=True)
socket.socket().connect_ex(listener.getsockname())
print("tried", flush=True)
signal.pause()
"""
    inside(lab, host, sys.executable, "-c", script).until_it_says("tried")
    assert {str(address) for _, _, address, _ in addresses(host)} == {ADDRESS}
    assert attempts_to_leave(host) > 0
