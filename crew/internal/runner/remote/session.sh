# The box's side of a session. It is plain POSIX shell, for dash, BusyBox and bash alike.
# foreman sets $root (the box's folder) and $HOME, and then sends requests, each a call of one function.
# A request may be sent twice when a connection breaks, so each is safe to repeat.
work=$root/work
export LC_ALL=C

# serve answers requests until its input ends. A request is one line, "MARK SIZE CALL", and SIZE bytes of input.
# The answer is the call's output, "\1MARK STATUS ", its complaints, and a zero byte.
serve() {
	while IFS=' ' read -r mark size call; do
		input=/dev/null
		if [ "$size" != 0 ]; then
			input=$root/input.$$
			# head may read ahead, but nothing follows the input until it has been answered.
			head -c "$size" | { cat >"$input" || cat >/dev/null; }
			[ "$(wc -c <"$input")" -eq "$size" ] || call='fail "cannot write in $root: no space left on device"'
		fi
		{ said=$(exec 2>&1 >&3 3>&- <"$input"; set -e; eval "$call"); } 3>&1
		status=$?
		[ "$size" = 0 ] || rm -f "$input"
		printf '\001%s %s %s\0' "$mark" "$status" "$said"
	done
}

fail() {
	echo "$1" >&2
	exit 1
}

# Status 66 says that a file does not exist, and 75 that a step is still running.
absent() { exit 66; }

# open_box PROGRAM... checks the image, and makes the box's folders.
open_box() {
	lacks=
	for program; do command -v "$program" >/dev/null || lacks="$lacks $program"; done
	[ -z "$lacks" ] || fail "the image lacks$lacks"
	mkdir -p "$root" "$HOME"
}

# keep SECONDS tells the keeper how long to wait for the next visit.
keep() { echo $(($(date +%s) + $1)) >"$root/limit.$$" && mv "$root/limit.$$" "$root/limit" || :; }

# vacate removes all that an owner had, except the project's files.
vacate() {
	# In a container, what is left of a step has become a child of the keeper, in another session than the keeper's own.
	if grep -qs "$root/limit" /proc/1/cmdline; then
		for _ in 1 2 3 4 5 6 7 8; do # a generation each time
			left=$(grep -lsE '\) [^Z] 1 [0-9]+ ([2-9]|1[0-9])' /proc/[0-9]*/stat | tr -cs 0-9 ' ')
			[ -n "$left" ] || break
			kill -s KILL $left 2>/dev/null || :
			sleep 0.05
		done
	fi
	remove "$root/steps" "$root/tmp" "$root"/index.*
}

# remove PATH... also deletes read-only folders, such as Go's module cache.
remove() { rm -rf "$@" 2>/dev/null || { chmod -R u+rwx "$@" 2>/dev/null || :; rm -rf "$@"; }; }

# describe [-L] PATH prints a file's mode, size and time.
describe() {
	eval "path=\${$#}"
	[ -e "$path" ] || { [ $# = 1 ] && [ -L "$path" ]; } || absent
	stat -c '%f %s %Y %y' "$@"
}

read_file() {
	[ -f "$1" ] || absent
	cat "$1"
}

write_file() {
	umask 077
	cat >"$1"
}

# look_up PATH NAME prints where a program is.
look_up() {
	set -f
	IFS=:
	case $2 in /*) folders=: ;; *) folders=$1 ;; esac
	for folder in $folders; do
		found=$folder/${2#/}
		if [ "$found" != "${found#/}" ] && [ -f "$found" ] && [ -x "$found" ]; then echo "$found" && return; fi
	done
}

list_folder() {
	[ -d "$1" ] || absent
	cd "$1"
	find . -mindepth 1 -maxdepth 1 -print0
}

real_path() {
	[ -e "$1" ] || absent
	readlink -f "$1"
}

# unpack FOLDER [NAME] extracts an archive there, in place of the entry NAME.
unpack() {
	mkdir -p "$1"
	[ $# = 1 ] || remove "$1/$2"
	tar -xomf - -C "$1"
}

# offer PIPE SCRIPT hands a script to the process that next reads a pipe. Its variables so reach no disk and no argument.
offer() {
	mkdir -p "$root/steps"
	[ ! -p "$1" ] || return 0
	mkfifo -m 600 "$1"
	{ printf %s "$2" >"$1"; rm -f "$1"; } >/dev/null 2>&1 &
}
