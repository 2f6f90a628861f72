#!/bin/sh
# A stand-in for claude or codex. It answers foreman's probes, and for a call runs the script's
# agents/ file as agent.sh does. That file prints a captured stream, with replay or say.
CLI=${0##*/} ARGS=$*
case $ARGS in
--version) echo 1.0.0 && exit ;;
*--help)
	echo --print --output-format --verbose --setting-sources --strict-mcp-config --disable-slash-commands --model --effort \
		--tools --permission-mode --add-dir --safe-mode --settings --resume \
		--json --cd --ignore-rules --config --sandbox resume --base --commit --uncommitted
	exit
	;;
"auth status") echo '{"loggedIn": true, "authMethod": "claude.ai"}' && exit ;;
"login status") echo 'Logged in using ChatGPT' && exit ;;
sandbox*) exit ;;
app-server) # $WORK/used holds the percentage of the weekly limit that is used
	[ -f "$WORK/used" ] || exit 1
	while read -r line; do
		id=${line#'{"id":'}
		[ "$id" = "$line" ] || printf '{"id":%s,"result":{"rateLimits":{"secondary":{"usedPercent":%s,"windowDurationMins":10080}}}}\n' \
			"${id%%,*}" "$(cat "$WORK/used")"
	done
	exit
	;;
-p* | exec*) ;;
*) exit 1 ;;
esac

# stream NAME [SED] prints a captured stream, as a conversation of its own.
stream() { sed -E -e "s/(\"(session|thread)_id\":\"[^\"]{24})[^\"]*/\\1$(printf %012d $$)/" -e "${2:-}" "$STREAMS/$CLI/testdata/$1.jsonl"; }

# replay NAME [SED] also exits as the captured call did.
replay() {
	stream "$@"
	exit "$(awk -v name="$1" '$1 == name { print $2 }' "$STREAMS/$CLI/testdata/exits.txt")"
}

# say TEXT is a call that succeeds. With claude it costs $0.006 and 1100 tokens; with codex, 120 tokens.
say() { replay success_text "s/Hello\\./$1/"; }

# recite is say for the lines on stdin, which hold no backslash.
recite() { say "$(sed -e 's,[/&],\\&,g' -e 's/"/\\\\"/g' -e 's/$/\\\\n/' | tr -d '\n')"; }

set -- "$CLI"
. "$(command -v agent)"
