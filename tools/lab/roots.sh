# shellcheck shell=bash
# Debian roots, which hold what does not belong on the host: machines, Ceph, and another release's OpenStack.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/openstack-lab
# shellcheck disable=SC2034 # for the scripts that source this
NODE_ROOT=$(readlink -m "${LAB_NODE_ROOT:-$CACHE/node-root}")

# More options for mmdebstrap.
ROOT_OPTIONS=()

# shellcheck disable=SC2016
debian_mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p; }

# build_root ROOT SUITE VARIANT PACKAGES [OWNER FINISH]: builds ROOT unless it exists. It appears whole or not at all.
# OWNER is the host's uid for the root's own root user, and the command FINISH is given the directory to change.
build_root() (
  root=$1 suite=$2 variant=$3 packages=$4 owner=${5-} finish=${6-true}
  [[ -d $root ]] && exit
  here=$(dirname "${BASH_SOURCE[0]}")
  "$here/debian-packages" mmdebstrap python3
  mkdir -p "${root%/*}"
  exec 9>"$root.lock" && flock 9
  [[ -d $root ]] && exit
  echo "Building $root from Debian $suite, with ${packages//,/ }" >&2
  [[ $(debian_mirror) ]] || apt-get update -qq
  mirror=$(debian_mirror)
  [[ $mirror ]] || { echo "apt knows no Debian mirror; check its sources" >&2; exit 1; }
  rm -rf --one-file-system "$root.new"
  (umask 022 && mkdir -p "$root.new/root")
  unshare --mount mmdebstrap --quiet "--variant=$variant" "--include=$packages" "${ROOT_OPTIONS[@]}" "$suite" "$root.new/root" "$mirror"
  if [[ $owner ]]; then
    find "$root.new/root/dev" -xdev -mindepth 1 -delete
    /usr/bin/python3 "$here/shift_owners.py" "$root.new/root" "$owner"
  fi
  "$finish" "$root.new/root"
  mv -T "$root.new/root" "$root"
  rm -rf --one-file-system "$root.new"
)
