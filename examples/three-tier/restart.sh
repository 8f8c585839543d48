#!/bin/sh -e
systemctl daemon-reload
systemctl enable --quiet shop
systemctl restart shop || {
  journalctl --unit shop --lines 20 --no-pager >&2
  exit 1
}
