#!/bin/sh
# Installs heat-agent, which runs this machine's software deployments.
set -eu
config='@CONFIG@'
settings='@SETTINGS@'

mkdir -p /etc/heat-agent
(
  umask 077
  [ -z "$config" ] || printf '%s\n' "$config" >/etc/heat-agent/config.json
  printf '%s\n' "$settings" >/etc/heat-agent/boot.env
)
cat >/etc/heat-agent/start <<'END_OF_START'
@START@
END_OF_START

if [ -d /run/systemd/system ]; then
  cat >/etc/systemd/system/heat-agent.service <<'END_OF_UNIT'
@UNIT@
END_OF_UNIT
  systemctl enable --quiet heat-agent.service
  # The unit waits for cloud-init to finish, so this must not wait for the unit.
  systemctl restart --no-block heat-agent.service
else
  echo "heat-agent: init is $(cat /proc/1/comm), not systemd; running without a unit, logging to /var/log/heat-agent.log" >&2
  again=/var/lib/cloud/scripts/per-boot/heat-agent
  mkdir -p "${again%/*}"
  cat >"$again" <<'END_OF_LOOP'
#!/bin/sh
setsid sh -c 'while :; do sh /etc/heat-agent/start; sleep 2; done' </dev/null >>/var/log/heat-agent.log 2>&1 &
END_OF_LOOP
  chmod 755 "$again"
  "$again"
fi
