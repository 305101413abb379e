#!/usr/bin/env bash
# Install kernfold as a user would, into a clean environment, and run the README's examples there.
# Usage: tools/check_install.sh WHAT, where WHAT is a wheel, an sdist or a git+file:// URL.
set -euo pipefail
readme=$(cd "$(dirname "$0")/.." && pwd)/README.md
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/env"
"$work/env/bin/pip" install --quiet --no-cache-dir "$1" matplotlib
cd "$work"
sed -n '/^```python/,/^```$/{/^```/!p}' "$readme" > example.py
echo 'import kernfold; kernfold.show_config()' >> example.py
env/bin/python example.py
