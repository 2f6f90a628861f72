# Steps. Each has a folder in $root/steps. Its facts are symbolic links, since making one is atomic,
# fails if another process was first, and works on a full disk:
#
#	started  somebody has launched the step, or stopped it beforehand
#	reason   why it was ended early
#	exit     its status, once all its processes are dead
#
# Its supervisor holds the pipe "alive" open, so a reader of that pipe wakes when the supervisor is gone.

enter() {
	step=$1
	mkdir -p "$root/steps/$1"
	cd "$root/steps/$1"
	[ -p alive ] || mkfifo alive || [ -p alive ]
	: >>stdout
	: >>stderr
}

# launch STEP SECONDS SCRIPT starts a step, unless that was done before. Its input is the step's.
launch() {
	enter "$1"
	exec 4<>alive
	ln -s yes started 2>/dev/null || return 0
	cat >prompt
	printf '%s\n' "$library" 'supervise "$@"' >supervisor
	# The second setsid has to fork. Unlike "&", that leaves SIGINT as it is for the command.
	printf %s "$3" | root=$root setsid setsid /bin/sh supervisor "$1" "$2" >/dev/null 2>&1
}

# supervise STEP SECONDS runs the script on its input, for so long at most. Zero is no limit.
supervise() {
	step=$1
	[ "$2" = 0 ] || { sleep "$2" && halt "$1" timed_out; } 4>&- </dev/null &
	setsid env -i /bin/sh -s 4>&-
	status=$?
	bury
	ln -s "$status" exit
	kill 0
}

# survivors prints the step's process group, and the processes that have left it but still carry its mark.
survivors() {
	if [ -s pid ] && read -r group <pid && kill -s 0 -- "-$group" 2>/dev/null; then echo "-$group"; fi
	grep -ls "FOREMAN_STEP=$step" /proc/[0-9]*/environ | tr -cs 0-9 ' '
}

# bury ends the step's processes. Claude Code needs up to two seconds to end its commands and save its session.
bury() {
	round=0
	while left=$(survivors) && [ -n "$left" ] && [ $round -lt 100 ]; do
		case $round in
		0) kill -s TERM -- $left || : ;;
		[6-9]?) kill -s KILL -- $left || : ;;
		esac 2>/dev/null
		sleep 0.05
		round=$((round + 1))
	done
}

# halt STEP REASON
halt() {
	enter "$1"
	[ ! -L exit ] || return 0
	ln -s "$2" reason 2>/dev/null || :
	ln -s yes started 2>/dev/null || bury
}

# follow STEP OFFSET SECONDS prints the output from an offset, until the supervisor is gone or the time is up.
follow() {
	[ -L "$root/steps/$1/started" ] || absent
	enter "$1"
	exec 5<>alive 6<alive 5>&-
	tail -c "+$(($2 + 1))" -f stdout &
	printer=$!
	sleep "$3" &
	timer=$!
	{ read -r _ <&6 || :; ln -s yes over || :; kill $timer; } &
	reader=$!
	wait $timer || :
	kill $printer $reader || :
	wait
	[ -L over ] || exit 75
} 2>/dev/null

# rest STEP STREAM OFFSET
rest() { tail -c "+$(($3 + 1))" "$root/steps/$1/$2"; }

# outcome STEP prints the reason, the status, and when the step began and ended, a line each.
outcome() {
	enter "$1"
	if [ -e missing ]; then echo not_started; else readlink reason || echo; fi
	if readlink exit; then
		describe started
		describe exit
	else
		rm -f pid # after a restart, the number is another process's
		bury
	fi
}
