#!/bin/sh -e
: "${directory:?}" "${release:?}" "${deploy_action:?}" "${heat_outputs_path:?}"

if [ "$deploy_action" = DELETE ]; then
  rm -f -- "$directory/current"
  exit
fi

mkdir -p -- "$directory/$release"
printf 'Shop %s\n' "$release" >"$directory/$release/index.html"
ln -sfn -- "$release" "$directory/current"

# End with the health check: its failure is what stops a bad release from reaching the next batch.
grep -qF -- "$release" "$directory/current/index.html"
printf %s "$release" >"$heat_outputs_path.serving"
