#!/bin/sh -e
# shellcheck disable=SC2154 # inputs arrive in the environment
echo "$deploy_action on $(hostname), under $(cat /proc/1/comm), as $(id -un)"
mkdir -p /srv/site
echo "Hello from port $port" >/srv/site/index.html
printf 'http://%s:%s/' "$(hostname)" "$port" >"$heat_outputs_path.url"
