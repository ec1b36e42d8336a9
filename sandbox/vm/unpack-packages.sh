#!/bin/bash
# Unpacks Debian packages and what they depend on in DIR, and runs none of their scripts.
# Usage: unpack-packages.sh DIR DEBIAN_URL PACKAGE...
set -euo pipefail
dir=$1 debian_url=$2
shift 2
mmdebstrap --mode=root --variant=extract --include="base-files dash coreutils $*" trixie "$dir" "deb $debian_url trixie main"
