#!/bin/sh
# Keeps the cloud in line with a git branch. Run it in a clone of its own, in the configuration's directory.
#
#   reconcile.sh once    for a CI job: apply the branch as it is now, and fail if that fails
#   reconcile.sh watch   for a service: apply soon after each change, and every INTERVAL seconds
#
# Any number of runners may do either at the same time.
set -u
: "${TERRAFORM:=terraform}" "${BRANCH:=main}"
: "${INTERVAL:=900}"    # seconds between applies while nothing changes
: "${POLL:=15}"         # seconds between looks at the branch, and between tries for the lock
: "${QUIET:=20}"        # a burst of commits has ended after this many seconds without one
: "${LONGEST_BURST:=300}"
readonly reason="${HEAT_REASON:-}" # for the history of each node, which also gets the commit
export TF_IN_AUTOMATION=1 TF_INPUT=0

readonly failed=1 again=75

say() { echo "reconcile: $*"; }
now() { date +%s; }
newest() { git fetch --quiet origin "$BRANCH" && git rev-parse FETCH_HEAD; }

# Sets revision to the newest commit, once no more are coming.
await_quiet() {
  give_up=$(($(now) + LONGEST_BURST))
  revision=$(newest) || return
  while sleep "$QUIET"; do
    earlier=$revision
    revision=$(newest) || return
    [ "$revision" != "$earlier" ] && [ "$(now)" -lt "$give_up" ] || return 0
  done
}

# Runs Terraform. Another runner's lock, or its apply since our plan, is no failure but a reason to start again.
run() {
  verb=$1 && shift
  "$TERRAFORM" "$verb" -no-color "$@" 2>"$work/errors"
  code=$?
  if grep -Eq '^Error.*(acquiring the state lock|already locked|Saved plan is stale)' "$work/errors"; then
    say "another runner is at work"
    return $again
  fi
  cat "$work/errors" >&2
  return $code
}

attempt() {
  await_quiet || return $failed
  # The lock file that init wrote or changed here would stop the checkout of a committed one.
  git checkout --quiet "$revision" -- .terraform.lock.hcl 2>/dev/null
  git checkout --quiet --detach "$revision" || return $failed
  export HEAT_REASON="${reason:+$reason }commit $revision"
  run init >/dev/null || return
  run plan -detailed-exitcode -out="$work/plan"
  case $? in
    0) say "nothing to do at $revision" && return ;;
    2) ;;
    "$again") return $again ;;
    *) return $failed ;;
  esac
  # A runner that has fallen behind must not undo a newer commit. Terraform refuses the plan if state changes after this.
  latest=$(newest) || return $failed
  [ "$latest" = "$revision" ] || return $again
  run apply -lock-timeout=30s "$work/plan" && say "applied $revision"
}

once() {
  while attempt; status=$? && [ $status = $again ]; do sleep "$POLL"; done
  rm -f "$work/plan" # it holds all that state does
  return $status
}

watch() {
  revision=''
  while :; do
    once || say "failed at $revision; trying again at the next commit, or in $INTERVAL seconds"
    due=$(($(now) + INTERVAL))
    while [ "$(now)" -lt "$due" ] && [ "$(newest || echo "$revision")" = "$revision" ]; do sleep "$POLL"; done
  done
}

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
case ${1:-} in
  once) once ;;
  watch) watch ;;
  *) echo "usage: $0 once|watch" >&2 && exit 2 ;;
esac
