#!/bin/sh
# The scripted agent of the script tests. See script/README.md.
AGENT=$1
call=$FOREMAN_TICKET.$FOREMAN_ROLE.$FOREMAN_ATTEMPT
PROMPT=$WORK/prompts/$call
mkdir -p "$WORK/prompts"
own=$WORK/prompts/.$$ # a workflow's parallel calls share one name
cat >"$own"
cp "$own" "$PROMPT.$AGENT"
cp "$own" "$PROMPT"
PROMPT=$own
echo "$call $AGENT" >>"$WORK/calls"

# hold NAME says that the agent has got this far, and waits for the script's word.
hold() {
	echo $$ >"$WORK/$1.pid.tmp" && mv "$WORK/$1.pid.tmp" "$WORK/$1.pid"
	while [ -d "$WORK" ] && [ ! -e "$WORK/$1.go" ]; do sleep 0.05; done
}

for name in "$call" "$FOREMAN_TICKET.$FOREMAN_ROLE" "$FOREMAN_ROLE"; do
	if [ -f "$WORK/agents/$name" ]; then
		. "$WORK/agents/$name"
		exit
	fi
done
case $FOREMAN_ROLE in
worker) echo "attempt $FOREMAN_ATTEMPT" >"$FOREMAN_TICKET.txt" && echo DONE && { ! grep -q 'write a handoff' "$PROMPT" || echo 'I wrote it.'; } ;;
scout) printf 'DONE\nNothing to see.\n' ;;
verifier) echo PASS ;;
reviewer) printf 'PASS\n```yaml\nverification_summary: read it\nfindings: []\n```\n' ;;
lead) printf 'DONE\n```yaml\ncause: outside\nquestion: What now?\n```\n' ;;
*) exit 1 ;;
esac
