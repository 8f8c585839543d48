#!/bin/sh
set -eu
printf '<h1>%s</h1>' "$(cat /etc/site/greeting)" >> /srv/site/index.html
