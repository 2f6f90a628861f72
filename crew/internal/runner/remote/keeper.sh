# A box's first process. It collects orphans, and ends the box once nobody has come for it in time.
# $1 is the file that holds that time, and $2 the seconds to wait for the first visit.
trap 'exit 143' TERM INT
rm -f "$1" # a container may be started again
first=$(($(date +%s) + $2))
while :; do
	sleep 15 &
	wait
	limit=$(cat "$1" 2>/dev/null)
	if [ "$(date +%s)" -ge "${limit:-$first}" ]; then exit 0; fi
done
