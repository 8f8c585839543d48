# shellcheck shell=bash disable=SC2034 # the scripts that source this, and render, use its variables
# Where a lab lives, and on which ports. Every part of one lab shares LAB_DIR.
set -euo pipefail

HERE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=roots.sh
. "$HERE/roots.sh"

say() { echo "${0##*/}: $*" >&2; }
die() { say "$*"; exit 1; }

DIR=$(readlink -m "${LAB_DIR:-${TMPDIR:-/tmp}/openstack-lab}")
PORT=${LAB_PORT:-$(cat "$DIR/port" 2>/dev/null || echo 15000)}
SUITE=${LAB_SUITE:-$(cat "$DIR/suite" 2>/dev/null || echo bookworm)}
[[ $SUITE == bookworm || $SUITE == trixie ]] || die "LAB_SUITE must be bookworm or trixie, not '$SUITE'"
PASSWORD=lab-password
RUN_AS=$(id -un)

KEYSTONE=$((PORT)) HEAT=$((PORT + 1)) CFN=$((PORT + 2)) SENLIN=$((PORT + 3)) SWIFT=$((PORT + 4)) RGW=$((PORT + 5))
NOVA=$((PORT + 6)) GLANCE=$((PORT + 7)) NEUTRON=$((PORT + 8)) PLACEMENT=$((PORT + 9))
MARIADB=$((PORT + 10)) AMQP=$((PORT + 11)) ERLANG=$((PORT + 12)) EPMD=$((PORT + 13))
MEMCACHED=$((PORT + 14)) ACCOUNT=$((PORT + 15)) CONTAINER=$((PORT + 16)) OBJECT=$((PORT + 17))
BARE_SWIFT=$((PORT + 18)) TENANTED_RGW=$((PORT + 19)) MON=$((PORT + 20)) OSD_MIN=$((PORT + 21)) OSD_MAX=$((PORT + 37))
REPLICATED_MEMCACHED=$((PORT + 38)) REPLICATED=$((PORT + 39))
S3=$((PORT + 40)) WEED_MASTER=$((PORT + 42)) WEED_VOLUME=$((PORT + 44)) WEED_FILER=$((PORT + 46)) # each has gRPC on the next port

# What every service runs under. Nothing from the caller (OS_*, proxies, another python3) reaches it.
ON_HOST=(env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 "HOME=$DIR" "TMPDIR=$DIR/tmp" "LAB_SUITE=$SUITE"
  EVENTLET_NO_GREENDNS=yes PYTHONWARNINGS=ignore PYTHONUNBUFFERED=1)
CLOUD_ROOT=$CACHE/cloud-$SUITE
CLEAN=("${ON_HOST[@]}")
[[ $SUITE == bookworm ]] || CLEAN=("$HERE/in-root" "$CLOUD_ROOT" "$DIR" "$HERE" -- "${CLEAN[@]}")
