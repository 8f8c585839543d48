#!/bin/sh -e
# build.sh RELEASE: writes a directory for the database and the web servers to dist/, each with its program as one executable archive.
release=${1:?usage: build.sh RELEASE}
cd "$(dirname "$0")"
for tier in db web; do
  work=$(mktemp -d)
  cp app/common.py "$work"
  cp "app/$tier.py" "$work/__main__.py"
  touch -t 202001010000 "$work"/* # the same code then gives the same bytes, and restarts nothing
  mkdir -p "dist/$tier/bin"
  python3 -m zipapp "$work" --compress --python '/usr/bin/env python3' --output "dist/$tier/bin/shop"
  rm -r "$work"
done
echo "$release" >dist/web/RELEASE
