# Bash reads this as it starts. Inside Claude's sandbox, it relays each port of
# FOREMAN_SERVICES through the sandbox's proxy to the same port of the machine.
if [ -n "${SANDBOX_RUNTIME-}" ] && [ -n "${FOREMAN_SERVICES-}" ] && [ -n "${HTTP_PROXY-}" ]; then
	(
		proxy=${HTTP_PROXY#*://}
		proxy=${proxy%/}
		options=proxyport=${proxy##*:}
		case $proxy in *@*) options="$options,proxyauth=${proxy%@*}" ;; esac
		for port in $FOREMAN_SERVICES; do
			socat "TCP-LISTEN:$port,fork,reuseaddr,bind=127.0.0.1" "PROXY:127.0.0.1:127.0.0.1:$port,$options" </dev/null >/dev/null 2>&1 &
			listening=$(printf '0100007F:%04X 00000000:0000 0A' "$port")
			until grep -q "$listening" /proc/net/tcp || ! kill -0 $! 2>/dev/null; do sleep 0.02; done
		done
	)
	unset FOREMAN_SERVICES
fi
if [ -n "${FOREMAN_BASH_ENV-}" ]; then . "$FOREMAN_BASH_ENV"; fi
