#!/bin/sh
# Fetches heat-agent if this machine has none yet, then becomes it.
set -u
agent_url='' agent_sha256='' status_url='' unseen=0
# shellcheck source=/dev/null
. /etc/heat-agent/environment
# shellcheck source=/dev/null
. /etc/heat-agent/boot.env
PATH=$PATH:/usr/local/bin:/opt/bin:/usr/sbin:/usr/bin:/sbin:/bin

has() { command -v "$1" >/dev/null; }

# request CA_FILE URL [BODY] prints what the URL holds, or PUTs BODY there. The URL is signed, so only BusyBox gets it as an argument.
request() (
  ulimit -f 262144 2>/dev/null # 128 MiB
  [ -z "$1" ] || export SSL_CERT_FILE="$1"
  if has curl; then
    printf 'url = "%s"\n' "$2" | curl --config - --globoff --fail --silent --show-error --location --connect-timeout 10 \
      --speed-limit 1000 --speed-time 60 ${1:+--cacert "$1"} ${3:+--max-time 20 --request PUT --data-binary "$3"}
  elif wget --version >/dev/null 2>&1; then
    printf '%s\n' "$2" | wget -q -t 1 -T 20 ${1:+"--ca-certificate=$1"} ${3:+--method=PUT "--body-data=$3"} -O - -i - ||
      { echo "wget exited with $?" >&2 && false; }
  elif python3 -c 'import ssl' 2>/dev/null; then
    printf '%s\n' "$2" "${3:-}" | python3 /etc/heat-agent/request.py
  elif has wget; then
    [ -z "${3:-}" ] && busybox_wget "$2"
  else
    echo "the image has none of curl, wget and python3" >&2 && false
  fi
)

# BusyBox cannot PUT, and knows only http_proxy. Some builds crash on -T.
busybox_wget() {
  host=${1#*://} && host=${host%%/*} && name=${host##*@} && name=${name%:*}
  case $1 in https:*) export http_proxy="${https_proxy:-}" ;; esac
  for direct in $(echo "${no_proxy:-}" | tr ',*' '  '); do
    case .$name in *."${direct#.}") http_proxy='' ;; esac
  done
  [ -n "${http_proxy:-}" ] || unset http_proxy
  limit='' unchecked=''
  ! timeout 9 true 2>/dev/null || limit='timeout 300'
  if [ "${1%%:*}" = https ] && busybox_cannot_verify; then
    # The agent is no secret, and a temp URL leads to nothing else. Any other query may hold a token.
    case $1 in *://*@*/*) false ;; *[?\&]temp_url_sig=*) ;; *\?*) false ;; esac ||
      { echo "BusyBox wget cannot check the certificate of $name, so it is not given the login or query in agent_url" >&2 && return 1; }
    echo "heat-agent: BusyBox wget cannot check the certificate of $name; only the agent's digest is checked" >&3
    unchecked=--no-check-certificate
  fi
  $limit wget -q $unchecked -O - "$1" 2>/dev/null || { echo "wget exited with $?" >&2 && false; }
}

# Some builds check nothing, and say so. Those that use openssl refuse every certificate for an IP address. All leave TLS to a proxy.
busybox_cannot_verify() {
  [ -z "${http_proxy:-}" ] || return 0
  case $name in \[*) ;; *[!0-9.]*) $limit wget -q -O /dev/null "https://${host##*@}/" 2>&1 | grep -q 'validation not implemented' ;; esac
}

# A store or a mirror may be signed by a public authority although the cloud is not.
transfer() { # FILE URL [BODY]
  request "$trust" "$2" "${3:-}" >"$1" || { [ -n "$trust" ] && request '' "$2" "${3:-}" >"$1" 2>/dev/null; }
}

report() { # MESSAGE FATAL
  text=$(printf %s "$1" | tr -cd ' !#-[]-~' | cut -c 1-500)
  instance=$(tr -cd ' !#-[]-~' 2>/dev/null </var/lib/cloud/data/instance-id)
  [ -z "$status_url" ] ||
    transfer /dev/null "$status_url" "{\"format\":1,\"instance_id\":\"$instance\",\"boot_error\":\"$text\",\"boot_error_fatal\":$2}" 2>/dev/null
}

# For what waiting cannot mend. The report is repeated, as an apply believes only those that arrive while it waits:
# an earlier one may be from the disk before a rebuild.
give_up() {
  for _ in 1 2 3 4 5 6; do
    report "$1" true
    sleep 5
  done
  exit 1
}

# Sets agent to a path in the first directory that is neither read-only nor noexec.
choose_place() {
  for place in /usr/local/bin /opt/bin /var/lib/heat-agent-bin /etc/heat-agent/bin; do
    agent=$place/heat-agent
    (mkdir -p "$place" && echo '#!/bin/sh' >"$agent.new" && chmod 755 "$agent.new" && "$agent.new") 2>/dev/null && return
    rm -f "$agent.new" 2>/dev/null
  done
  return 1
}

fetch() {
  if ! choose_place; then
    problem="cannot install the agent: /usr/local, /opt, /var/lib and /etc are all read-only, full or noexec"
  elif ! problem=$(transfer "$agent.new" "$agent_url" 2>&1); then
    problem="cannot download the agent: $problem" fatal=false
  elif digest=$(sha256sum <"$agent.new") && [ "${digest%% *}" != "$agent_sha256" ]; then
    problem="the downloaded agent has the SHA-256 digest ${digest%% *}, not $agent_sha256" fatal=false
  elif [ -z "$digest" ]; then
    problem="cannot check the agent's digest: the image has no sha256sum"
  elif ! "$agent.new" version >/dev/null 2>&1; then
    problem="the agent does not run on this $(uname -m) machine; check the arch of heat_agent"
  else
    sync "$agent.new" 2>/dev/null
    mv -f "$agent.new" "$agent" && echo "$agent_sha256 $agent" >/etc/heat-agent/installed
    return
  fi
  rm -f "$agent.new" 2>/dev/null
  return 1
} 3>&2

# Sets agent, or else problem and fatal.
find_agent() {
  fatal=true
  if [ -z "$agent_url" ]; then
    problem="the image has no heat-agent, and heat_node has no agent argument"
    agent=$(command -v heat-agent)
  else
    # The digest that was installed is compared, not the binary's, since the agent may have upgraded itself.
    { read -r digest agent </etc/heat-agent/installed && [ "$digest" = "$agent_sha256" ] && [ -x "$agent" ]; } 2>/dev/null || fetch
  fi
}

cloud_init_runs() {
  if [ -d /run/systemd/system ]; then
    systemctl list-jobs --no-legend cloud-final.service 2>/dev/null | grep -q cloud-final
  else
    # Its stages are separate processes. If none shows for two minutes, it was killed.
    if cloud_init_process; then unseen=0; fi
    [ -e /run/cloud-init/status.json ] && [ ! -e /run/cloud-init/result.json ] && [ $((unseen += 1)) -le 240 ]
  fi
}

cloud_init_process() {
  cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | grep -Eq 'bin/cloud-init (init|modules|--all-stages)'
}

nap() { sleep 0.5 2>/dev/null || sleep 1; }

trust=''
if [ -n "${ca_pem:-}" ]; then
  trust=/etc/heat-agent/ca.pem
  printf %s "$ca_pem" >"$trust"
fi
set -- run
[ ! -e /etc/heat-agent/config.json ] || set -- run --config /etc/heat-agent/config.json

# Until cloud-init ends, an agent only reports. Nothing is an error yet: other parts may bring the agent, a route or an authority.
reporter='' naps=0
if [ -n "$status_url" ] && cloud_init_runs && find_agent; then
  "$agent" "$@" --status-only 2>/dev/null &
  reporter=$!
  trap 'kill "$reporter"; exit 0' TERM
fi
while cloud_init_runs; do nap; done
# power_state acts from a copy of cloud-init that outlives the last stage.
while [ $((naps += 1)) -le 240 ] && cloud_init_process; do nap; done
[ -z "$reporter" ] || { kill "$reporter" 2>/dev/null; wait; trap - TERM; }

# Other parts may have added to the unit since systemd read it.
if [ -d /etc/systemd/system/heat-agent.service.d ] && mkdir /run/heat-agent.reloaded 2>/dev/null; then
  systemctl daemon-reload && exit
fi

pause=1
until find_agent; do
  echo "heat-agent: $problem" >&2
  ! "$fatal" || give_up "$problem"
  report "$problem" false
  sleep "$pause"
  [ "$pause" -ge 30 ] || pause=$((pause + 1))
done
exec "$agent" "$@"
