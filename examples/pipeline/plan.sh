#!/bin/sh
# Shows what the checkout would change, for a pull request. It needs only Keystone's reader role, and a database user
# who can only read the state.
set -eu
: "${TERRAFORM:=terraform}"
export TF_IN_AUTOMATION=1 TF_INPUT=0
# The first apply has made these.
export PG_SKIP_SCHEMA_CREATION=true PG_SKIP_TABLE_CREATION=true PG_SKIP_INDEX_CREATION=true

"$TERRAFORM" init -no-color >/dev/null
# With no lock, a plan neither waits for an apply nor holds one up.
exec "$TERRAFORM" plan -no-color -lock=false "$@"
