#!/bin/sh
# Installs heat-agent, which runs this machine's software deployments.
set -eu
config='@CONFIG@'
settings='@SETTINGS@'
environment='@ENVIRONMENT@'

mkdir -p /etc/heat-agent
(
  umask 077
  [ -z "$config" ] || printf '%s\n' "$config" >/etc/heat-agent/config.json
  printf '%s\n' "$settings" >/etc/heat-agent/boot.env
  printf %s "$environment" >/etc/heat-agent/environment
)
cat >/etc/heat-agent/start <<'END_OF_START'
@START@
END_OF_START
cat >/etc/heat-agent/request.py <<'END_OF_REQUEST'
@REQUEST@
END_OF_REQUEST

if [ -d /run/systemd/system ]; then
  cat >/etc/systemd/system/heat-agent.service <<'END_OF_UNIT'
@UNIT@
END_OF_UNIT
  systemctl enable --quiet heat-agent.service
  # The unit waits for a stage of cloud-init, so this must not wait for the unit.
  systemctl restart --no-block heat-agent.service
else
  echo "heat-agent: init is $(cat /proc/1/comm), not systemd; running without a unit, logging to /var/log/heat-agent.log" >&2
  cat >/etc/heat-agent/loop <<'END_OF_LOOP'
#!/bin/sh
setsid sh -c 'while :; do sh /etc/heat-agent/start; sleep 2; done' </dev/null >>/var/log/heat-agent.log 2>&1 &
END_OF_LOOP
  chmod 755 /etc/heat-agent/loop
  # A link, since /var/lib/cloud may be mounted noexec.
  mkdir -p /var/lib/cloud/scripts/per-boot
  ln -sf /etc/heat-agent/loop /var/lib/cloud/scripts/per-boot/heat-agent
  # Early in a boot, cloud-init has yet to run the link.
  [ "${1:-}" = early ] || /etc/heat-agent/loop
fi
