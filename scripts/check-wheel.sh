#!/usr/bin/env bash
# Build the wheel, and run the demo and the plugins from it in a folder that has its own `model.py` and `graphs/`.
# Then see that pip installs the same files from a git URL.
# Usage: check-wheel.sh PYTHON, whose environment lends the dependencies.
set -euo pipefail
unset TUNER_EXECUTOR # real Ray workers must find the wheel too
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

checkout=$(cd "$(dirname "$0")/.." && pwd)
"$python" -m build --outdir "$scratch/dist" "$checkout" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
"$python" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-deps "$scratch"/dist/*.whl
# A plain path entry: the lender's own .pth files, and so its editable checkout, stay out of sight.
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -c "$packages" >"$("$scratch/venv/bin/python" -c "$packages")/dependencies.pth"

mkdir -p "$scratch/user/graphs"
cp "$checkout"/examples/{nearest_centroid,character_ngrams}.py "$scratch/user"
cd "$scratch/user"
echo 'raise SystemExit("a file of the user was imported")' | tee model.py >graphs/__init__.py
"$scratch/venv/bin/python" -c 'import sys, tuner; assert tuner.__file__.startswith(sys.prefix), tuner.__file__'
"$scratch/venv/bin/shorttune" --version
plugin=(--plugin nearest_centroid.py)
"$scratch/venv/bin/python" -m tuner.search --dataset demo "${plugin[@]}" --model nearest-centroid --model propagate \
    --set max_steps=10 --trials 4 --seeds 1 --local
"$scratch/venv/bin/shorttune" final --config runs/demo/configs/nearest-centroid.yaml "${plugin[@]}" --seeds 1 --save saved --local
echo "Compute the inverse of a matrix" | "$scratch/venv/bin/shorttune" predict --classifier saved "${plugin[@]}" | grep "linear algebra"
"$scratch/venv/bin/shorttune" fit --dataset demo --encoder none --save fitted
echo "Compute the inverse of a matrix" | "$scratch/venv/bin/shorttune" predict --classifier fitted | grep "linear algebra"
"$scratch/venv/bin/shorttune" distill --classifier fitted --dataset demo --save small --local
echo "Compute the inverse of a matrix" | "$scratch/venv/bin/shorttune" predict --classifier small | grep "linear algebra"
test -s small/serve.py
"$scratch/venv/bin/shorttune" fit --dataset demo --encoder none --plugin character_ngrams.py \
    --set text_vectors=character-ngrams --save ngrams
echo "Compute the inverse of a matrix" | "$scratch/venv/bin/shorttune" predict --classifier ngrams --plugin character_ngrams.py |
    grep "linear algebra"
"$scratch/venv/bin/shorttune" report --name demo -o report.html
test -s report.html

# A repository of the working tree, so that changes count before they are committed.
git init --quiet "$scratch/repository"
in_repository=(git --git-dir "$scratch/repository/.git" --work-tree "$checkout")
"${in_repository[@]}" add --all
"${in_repository[@]}" -c user.name=check -c user.email=check@localhost commit --quiet --message "The working tree"
"$scratch/venv/bin/pip" install --quiet --no-deps --no-compile --target "$scratch/from-git" "git+file://$scratch/repository"
for package in graphs model search_spaces tuner; do
    diff -r --exclude __pycache__ "$scratch/from-git/$package" "$("$scratch/venv/bin/python" -c "$packages")/$package"
done
