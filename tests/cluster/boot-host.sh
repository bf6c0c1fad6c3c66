#!/usr/bin/env bash
# Process 1 of a test host, in namespaces of its own. It lives until its standard input closes, so the
# host, its processes and all that it wrote vanish with the test run, even one that is killed.
set -euo pipefail
name=$1 checkout=$2 venv=$3 python=$4 hosts=$5

# Set aside what the private folders below may hide. Writes to the environment stay in memory.
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/{lower,upper,work,venv,python,sshd}
mount --bind -o ro "$venv" /run/lower
mount -t overlay -o lowerdir=/run/lower,upperdir=/run/upper,workdir=/run/work overlay /run/venv
mount --bind -o ro "$python" /run/python

cd /
mount -t tmpfs -o mode=755 tmpfs "$checkout"
mount -t tmpfs -o mode=755 tmpfs ~
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /dev/shm
mkdir -p "$checkout" "$venv" "$python" ~/.ssh
mount --bind /run/python "$python"
mount --bind /run/venv "$venv"

hostname "$name"
printf '127.0.0.1 localhost\n%s\n' "$hosts" >/run/hosts
mount --bind /run/hosts /etc/hosts
ip link set lo up

ssh-keygen -q -t ed25519 -N '' -f /run/host_key
/usr/sbin/sshd -f /dev/null -h /run/host_key -o PasswordAuthentication=no </dev/null

echo ready
read -r || true # bash reaps orphans while it waits
