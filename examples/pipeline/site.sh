#!/bin/sh -e
printf '%s\n' "${message:?}" >/etc/motd
