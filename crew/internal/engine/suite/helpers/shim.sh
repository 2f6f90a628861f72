#!/bin/sh
# Stands on the PATH for the tool that it is named after, and runs that tool.
# A runner empties FOREMAN_SUITE, so that tests which run tests are left alone.
tool=${0##*/}
here=$FOREMAN_SUITE

# A version manager's shim may hand back to this one, so one process tries each candidate once.
case $FOREMAN_SUITE_TRIED in
"$$ $tool:"*) ;;
*) FOREMAN_SUITE_TRIED="$$ $tool:" ;;
esac
real=
rest=$PATH:
while [ -z "$real" ] && [ -n "$rest" ]; do
	dir=${rest%%:*}
	rest=${rest#*:}
	case $dir in */foreman-shims) continue ;; esac
	case $FOREMAN_SUITE_TRIED in *":$dir:"*) continue ;; esac
	if [ -f "${dir:-.}/$tool" ] && [ -x "${dir:-.}/$tool" ]; then real=${dir:-.}/$tool; fi
done
if [ -z "$real" ]; then
	echo "$tool: not found" >&2
	exit 127
fi
export FOREMAN_SUITE_TRIED="$FOREMAN_SUITE_TRIED$dir:"
[ -n "$here" ] || exec "$real" "$@"

# The file for this run's results.
out=$here/out/$tool-$$
while [ -e "$out.jsonl" ] || [ -e "$out.cargo" ]; do out=$out-; done

uncounted() { printf '{"runner":"%s","gap":"unsupported"}\n' "$1" >"$out.jsonl"; }

go_test() {
	if [ "$1 $3" = "-C test" ] || [ "$1 $2" = "test -C" ]; then
		if [ "$1" = -C ]; then dir=$2; else dir=$3; fi
		CDPATH='' cd "$dir" 2>/dev/null || return
		shift 3
		set -- test "$@"
	fi
	[ "$1" = test ] || return
	export FOREMAN_SUITE=
	[ -x "$here/gotest/gotest" ] || (
		cd "$here/gotest" && unset GOOS GOARCH &&
			GO111MODULE=off GOWORK=off GOTOOLCHAIN=local "$real" build -mod= -modfile= -o "gotest$$" . && mv "gotest$$" gotest
	) >/dev/null 2>&1
	[ -x "$here/gotest/gotest" ] && exec "$here/gotest/gotest" "$here" "$out" "$real" "$@"
	uncounted go
	exec "$real" "$@"
}

# Stable Rust has no machine-readable test output, so the text is kept.
cargo_test() {
	for arg; do
		case $arg in
		test | t) break ;;
		[+-]*) ;;
		*) return ;;
		esac
	done
	case $arg in test | t) ;; *) return ;; esac
	export FOREMAN_SUITE=
	# A test binary's name goes to stderr and its results to stdout: only one stream keeps their order.
	if ! [ /dev/fd/1 -ef /dev/fd/2 ] || ! command -v tee >/dev/null; then
		uncounted cargo
		return
	fi
	case " $* " in
	*" -- "*) ;;
	*)
		if [ -s "$here/only.cargo" ]; then
			set -- "$@" -- --exact
			while IFS= read -r name; do set -- "$@" "$name"; done <"$here/only.cargo"
		fi
		;;
	esac
	printf '%s\n' "$*" >"$out.cargo"
	{
		"$real" "$@" 2>&1
		echo $? >"$out.exit"
	} | tee -a "$out.cargo"
	read -r code <"$out.exit"
	printf '\nforeman: cargo ended with %s\n' "$code" >>"$out.cargo"
	exit "${code:-1}"
}

node_test() {
	case " $* " in *" --test "*) ;; *) return ;; esac
	# In "node script.js --test" the flag is the script's.
	last=
	for arg; do
		case $arg in
		--test) break ;;
		-*) ;;
		*) case $last in -*=* | [!-]* | "") return ;; esac ;;
		esac
		last=$arg
	done
	major=$(NODE_OPTIONS='' "$real" --version)
	major=${major#v}
	major=${major%%.*}
	if ! [ "$major" -ge 20 ] 2>/dev/null; then
		uncounted node
		return
	fi
	# Naming one reporter turns the default one off, and each then needs a destination.
	case " $* $NODE_OPTIONS" in
	*" --test-reporter-destination"*) ;;
	*" --test-reporter"*) set -- --test-reporter-destination=stdout "$@" ;;
	*)
		if [ "$major" -ge 23 ] || [ -t 1 ]; then usual=spec; else usual=tap; fi
		set -- --test-reporter=$usual --test-reporter-destination=stdout "$@"
		;;
	esac
	export FOREMAN_SUITE='' FOREMAN_SUITE_NODE="$here"
	exec "$real" --test-reporter="$here/node.cjs" --test-reporter-destination=stdout "$@"
}

case $tool in
go) go_test "$@" ;;
cargo) cargo_test "$@" ;;
node)
	# A script that sets NODE_OPTIONS or PYTHONPATH has dropped what run.sh put there.
	case $NODE_OPTIONS in
	*"$here/preload.cjs"*) ;;
	*) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require \"$here/preload.cjs\"" ;;
	esac
	node_test "$@"
	;;
*)
	case :$PYTHONPATH: in
	*":$here/python:"*) ;;
	*) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$here/python" ;;
	esac
	;;
esac
exec "$real" "$@"
