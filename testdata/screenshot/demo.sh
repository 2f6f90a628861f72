#!/bin/sh
# Redraws docs/screenshot.svg from the demo's real screen. It needs Go, git and tmux.
set -eu
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
screen() { tmux -u -S "$work/socket" -f /dev/null "$@"; }
trap 'screen kill-server 2>/dev/null || :; rm -rf "$work"' EXIT

# see waits until the screen matches every pattern at once, and leaves that screen in $work/screen.
see() {
	for _ in $(seq 1200); do
		screen capture-pane -e -p -N >"$work/screen"
		sed "s/$(printf '\033')\[[0-9;]*m//g" "$work/screen" >"$work/text"
		missing=
		for pattern; do grep -q "$pattern" "$work/text" || missing=$pattern; done
		[ -n "$missing" ] || return 0
		sleep 0.1
	done
	echo "the demo never showed: $missing" >&2
	exit 1
}

go build -o "$work/" ./cmd/foreman ./testdata/screenshot
screen new-session -d -x 124 -y 28 "env -u NO_COLOR COLORTERM=truecolor FOREMAN_THEME=dark '$work/foreman' demo"
see 'to approve'
screen send-keys a
see 'y approve'
screen send-keys y
see 'DISPATCHED'
screen send-keys 0
see 'esc back' 'waited' '[0-9] ++' 'crew [2-9]' '✎'
"$work/screenshot" -title 'foreman demo' <"$work/screen" >docs/screenshot.svg

screen send-keys C-c C-c # the demo stops its work and removes its repository
for _ in $(seq 300); do
	screen has-session 2>/dev/null || break
	sleep 0.1
done
