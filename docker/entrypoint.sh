#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source "$HOME/ws/install/setup.bash"
PATH=$HOME/ws/install/xnavdp/lib/xnavdp:$PATH exec "$@"
