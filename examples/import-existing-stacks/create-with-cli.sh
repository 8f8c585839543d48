#!/bin/sh
# Makes the stack that main.tf imports. It uses no server, network or volume.
set -eu
cd "$(dirname "$0")"
openstack stack create shop --wait \
  -t heat/shop.yaml -e heat/environments/prod.yaml --tags prod \
  --parameter workers=2 --parameter "database_password=${TF_VAR_database_password:?}"
