#!/usr/bin/env bash
# Install shorttune, with pinned dependencies, on one node. `ray up` runs this on every node, after
# copying the checkout to ~/shorttune/source. It needs no root and is safe to run again.
set -euo pipefail

python=${1:?Give the version of Python for every node, such as 3.14.8}
venv=~/shorttune/venv
cd ~/shorttune/source

# The pinned torch is built for CUDA 13. With an older driver, a GPU that is paid for would stand idle.
if driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) && ((${driver%%.*} < 580)); then
    echo "This node's NVIDIA driver is ${driver%%$'\n'*}, and torch needs 580 or later. Upgrade it, or use a newer image." >&2
    exit 1
fi

# Ray needs the same Python on every node, whatever their systems ship; uv fetches one if need be.
if [[ $("$venv/bin/python" --version 2>/dev/null) != "Python $python" ]] || ! "$venv/bin/python" -m pip --version &>/dev/null; then
    python3 -m pip install --quiet --upgrade --target ~/shorttune/uv "uv>=0.8,<1"
    ~/shorttune/uv/bin/uv venv --clear --seed --python "$python" "$venv"
fi

rm -rf build # setuptools would pack an earlier build's files again
"$venv/bin/python" -m pip install --quiet --constraint constraints.txt ".[aws]"

# `ray up`, `ray down` and `ray attach` find `ray` through this file.
line='export PATH="$HOME/shorttune/venv/bin:$PATH"'
grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc

mkdir -p ~/runs
