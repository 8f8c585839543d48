# shellcheck shell=bash
# Configuring, starting and stopping the daemons of a part of the lab. Each has run/NAME.pid and log/NAME.log.

# shellcheck source=settings.sh
. "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/settings.sh"

fail() { tail -n 20 "$DIR/log/$1.log" >&2; die "$1 $2; see $DIR/log/$1.log"; }
lock() { mkdir -p "$DIR" && exec 9>"$DIR/lock" && flock 9; }
listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }
answers() { curl -so /dev/null -m 30 --noproxy '*' "http://127.0.0.1:$1/"; }
sql() { "${CLEAN[@]}" mariadb --no-defaults -h127.0.0.1 "-P$MARIADB" -ulab "-p$PASSWORD" -Ne "$1"; }

render() { # DIRECTORY; writes each of its files to etc/, with every @VARIABLE@ filled in
  local file name text
  for file in "$1"/*.*; do
    text=$(<"$file")
    while [[ $text =~ @([A-Z_]+)@ ]]; do
      name=${BASH_REMATCH[1]}
      text=${text//"@$name@"/"${!name}"}
    done
    echo "$text" >"$DIR/tmp/rendered" && mv "$DIR/tmp/rendered" "$DIR/etc/${file##*/}"
  done
}

# A pid file holds "pid start-time", so that a recycled pid is never signalled.
started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }
pid_of() {
  local pid at
  [[ -f $DIR/run/$1.pid ]] && read -r pid at <"$DIR/run/$1.pid" &&
    [[ -n $at && $(started_at "$pid") == "$at" ]] && echo "$pid"
}

start() { # NAME COMMAND...
  pid_of "$1" >/dev/null && return
  setsid "${CLEAN[@]}" "${@:2}" </dev/null >>"$DIR/log/$1.log" 2>&1 9>&- &
  echo "$! $(started_at $!)" >"$DIR/run/$1.pid"
  disown
}

stop() { # NAME...; each daemon leads its own process group
  local name pid groups=() deadline=$((SECONDS + 10))
  for name; do pid=$(pid_of "$name") && groups+=("$pid"); done
  for pid in "${groups[@]}"; do kill -TERM -- "-$pid" 2>/dev/null || true; done
  for pid in "${groups[@]}"; do
    while [[ $(ps -o stat= -s "$pid") =~ [RSDT] ]]; do
      ((SECONDS < deadline)) || kill -KILL -- "-$pid" 2>/dev/null || true
      sleep 0.1
    done
  done
  for name; do rm -f "$DIR/run/$name.pid"; done
}

step() { # NAME COMMAND...
  "${CLEAN[@]}" "${@:2}" </dev/null >>"$DIR/log/$1.log" 2>&1 9>&- || fail "$1" failed
}

once() { # NAME COMMAND...; skipped if it has already succeeded in this directory
  [[ -e $DIR/done/$1 ]] && return
  step "$@"
  touch "$DIR/done/$1"
}

await() { # NAME CHECK...
  local deadline=$((SECONDS + 300))
  until "${@:2}" >/dev/null 2>&1; do
    pid_of "$1" >/dev/null || fail "$1" exited
    ((SECONDS < deadline)) || fail "$1" "did not answer"
    sleep 0.3
  done
}

# The rest is about a whole part, whose script lists its DAEMONS.

need_lab() { pid_of keystone >/dev/null || die "run 'lab up' first"; }

none_exited() {
  local name
  for name in "${DAEMONS[@]}"; do pid_of "$name" >/dev/null || fail "$name" exited; done
}

list_daemons() { # fails if any is down
  local name pid rc=0
  for name in "${DAEMONS[@]}"; do
    pid=$(pid_of "$name") || rc=1
    printf '%-22s %s\n' "$name" "${pid:-down}"
  done
  return $rc
}

any_running() { # however slowly it answers
  local name
  for name in "${DAEMONS[@]}"; do pid_of "$name" >/dev/null && return; done
  return 1
}
