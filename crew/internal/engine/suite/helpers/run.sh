# Runs the shell line $1 unchanged, with the helpers beside this file in its environment.
# Whatever fails here leaves the tests uncounted, and the line still runs.
here=${0%/*}
shims=$here/foreman-shims

# A tool gets a shim only if it exists, so that a script's "command -v" is told the truth.
shim() {
	for tool; do
		if command -v "$tool" >/dev/null; then
			cat "$here/shim.sh" >"$shims/$tool" && chmod +x "$shims/$tool"
		fi
	done
}

if { rm -rf "$here/out" "$shims" && mkdir "$here/out" "$shims" && : >"$here/out/started"; } 2>/dev/null; then
	shim go cargo node 2>/dev/null
	if { echo "$1"; cat Makefile makefile GNUmakefile justfile package.json; } 2>/dev/null | grep -q PYTHONPATH 2>/dev/null; then
		shim pytest python python3 2>/dev/null
	fi
	FOREMAN_SUITE=$here
	FOREMAN_SUITE_ROOT=$(pwd -P)
	PATH=$shims:$PATH
	PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$here/python
	NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require \"$here/preload.cjs\""
	export FOREMAN_SUITE FOREMAN_SUITE_ROOT PATH PYTHONPATH NODE_OPTIONS
fi
exec /bin/sh -c "$1"
