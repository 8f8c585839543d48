#!/bin/sh
# Fetches heat-agent if this machine has none yet, then becomes it.
set -u
agent_url='' agent_sha256='' status_url=''
# shellcheck source=/dev/null
. /etc/heat-agent/boot.env
PATH=$PATH:/usr/local/bin
agent=/usr/local/bin/heat-agent

# The URL is signed, so it stays off the command line.
quiet_curl() {
  url=$1
  shift
  printf 'url = "%s"\n' "$url" | curl --config - --globoff --fail --silent --show-error --connect-timeout 10 "$@"
}

report() { # MESSAGE [FATAL]
  [ -n "${2:-}" ] || echo "heat-agent: $1" >&2
  [ -n "$status_url" ] && command -v curl >/dev/null || return 0
  text=$(printf %s "$1" | tr -cd ' !#-[]-~' | cut -c 1-500)
  instance=$(tr -cd ' !#-[]-~' 2>/dev/null </var/lib/cloud/data/instance-id)
  quiet_curl "$status_url" ${trust:+--cacert "$trust"} --max-time 20 --output /dev/null --request PUT \
    --data-binary "{\"format\":1,\"instance_id\":\"$instance\",\"boot_error\":\"$text\",\"boot_error_fatal\":${2:-false}}" 2>/dev/null
}

# For what waiting cannot mend, unless cloud-init is still at work. The report is repeated, as an apply believes only
# those that arrive while it waits: an earlier one may be from the disk before a rebuild.
give_up() {
  echo "heat-agent: $1" >&2
  fatal=true
  [ ! -e /run/cloud-init/status.json ] || [ -e /run/cloud-init/result.json ] || fatal=false
  for _ in 1 2 3 4 5 6; do
    report "$1" "$fatal"
    sleep 5
  done
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    quiet_curl "$agent_url" ${1:+--cacert "$1"} --location --speed-limit 1000 --speed-time 60 --max-filesize 134217728 --output "$agent.new"
  elif command -v wget >/dev/null; then
    wget -q -T 60 ${1:+"--ca-certificate=$1"} -O "$agent.new" "$agent_url" 2>/dev/null || { echo "wget exited with $?" && false; }
  else
    echo "the image has neither curl nor wget" && false
  fi
}

fetch() {
  # A mirror may be signed by a public authority although the cloud is not.
  if ! problem=$(download "$trust" 2>&1) && ! { [ -n "$trust" ] && download '' >/dev/null 2>&1; }; then
    problem="cannot download the agent: $problem"
  elif digest=$(sha256sum <"$agent.new") && [ "${digest%% *}" != "$agent_sha256" ]; then
    problem="the downloaded agent has the SHA-256 digest ${digest%% *}, not $agent_sha256"
  elif [ -z "$digest" ]; then
    give_up "cannot check the agent's digest: the image has no sha256sum"
  elif ! { chmod 755 "$agent.new" && "$agent.new" version >/dev/null 2>&1; }; then
    give_up "the agent does not run on this $(uname -m) machine; check the arch of heat_agent"
  else
    sync "$agent.new" 2>/dev/null
    mv -f "$agent.new" "$agent" && echo "$agent_sha256" >/etc/heat-agent/installed
    return
  fi
  rm -f "$agent.new"
  return 1
}

trust=''
if [ -n "${ca_pem:-}" ]; then
  trust=/etc/heat-agent/ca.pem
  printf %s "$ca_pem" >"$trust"
fi

if [ -z "$agent_url" ]; then
  agent=$(command -v heat-agent) || give_up "the image has no heat-agent, and heat_node has no agent argument"
elif [ ! -x "$agent" ] || [ "$(cat /etc/heat-agent/installed 2>/dev/null)" != "$agent_sha256" ]; then
  # The marker, not the binary's digest, is compared, since the agent may have upgraded itself.
  mkdir -p "${agent%/*}"
  pause=1
  until fetch; do
    report "$problem"
    sleep "$pause"
    [ "$pause" -ge 30 ] || pause=$((pause + 1))
  done
fi

[ -e /etc/heat-agent/config.json ] && exec "$agent" run --config /etc/heat-agent/config.json
exec "$agent" run
