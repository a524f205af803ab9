# Shared by the servers' scripts. Each sets $name, sources this file, defines install and start,
# sets $url or defines exports, and ends with: dispatch "$@"
set -eu

state="${LOGKILN_CI_DIR:-$HOME/.cache/logkiln-ci}/$name"
password=kiln-secret
mkdir -p "$state"

apt_install() {
  export DEBIAN_FRONTEND=noninteractive
  apt-get -qq -o DPkg::Lock::Timeout=600 update
  apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "$@"
}

running() { [ -f "$state/pid" ] && kill -0 "$(cat "$state/pid")" 2>/dev/null; }

# launch COMMAND... runs the server in the background and records its process id.
launch() {
  setsid "$@" >"$state/log" 2>&1 </dev/null &
  echo $! >"$state/pid"
}

# await COMMAND... repeats the command until it succeeds.
await() {
  for _ in $(seq 3000); do
    "$@" >/dev/null 2>&1 && return
    running || break
    sleep 0.2
  done
  echo "$name did not start:" >&2
  tail -n 20 "$state/log" >&2
  exit 1
}

# certify DIR writes a self-signed certificate for 127.0.0.1, which the tests also trust as a CA.
certify() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=logkiln-test \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$1/key.pem" -out "$1/cert.pem" 2>/dev/null
}

stop() {
  if running; then
    kill -"${stop_signal:-TERM}" "$(cat "$state/pid")"
    for _ in $(seq 600); do running && sleep 0.1 || break; done
  fi
  rm -f "$state/pid"
}

exports() {
  echo "export LOGKILN_TEST_${name^^}=$url"
  echo "export LOGKILN_TEST_${name^^}_CA=$state/cert.pem"
}

dispatch() {
  case "${1:-}" in
  install) install >&2 ;;
  start)
    running || start >&2
    exports
    ;;
  stop) stop ;;
  status) running ;;
  *) echo "usage: $0 install|start|stop|status" >&2 && exit 2 ;;
  esac
}
