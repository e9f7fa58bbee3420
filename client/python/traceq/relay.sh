# shellcheck shell=sh
# The remote command of a client's ssh session. It relays stdin and stdout to the
# daemon's socket: $1, or by default the user's socket. The daemon creates the
# symbolic link SOCKET.relay to its executable, so traceqd need not be on the PATH.
# The link is used only if the user owns both it and its directory.
#
# Clients send this script as one single-quoted line, which any login shell must
# accept. Each command therefore ends with a semicolon, and contains no single
# quote or exclamation mark.
uid=$(id -u);
[ -n "$1" ] || set -- "$XDG_RUNTIME_DIR/traceq/traceqd.sock" "/run/user/$uid/traceq/traceqd.sock" "/tmp/traceq-$uid/traceqd.sock";
for socket in "$@"; do [ -S "$socket" ] && break; done;
[ -S "$socket" ] || { echo "traceq: no daemon of this user listens on $(hostname); start one there with: traceqd ROOT" >&2; exit 1; };
[ -n "$(find "$socket.relay" "${socket%/*}/" -prune -user "$uid" 2>/dev/null | sed -n 2p)" ] && exec "$socket.relay" relay "$socket";
exec traceqd relay "$socket";
