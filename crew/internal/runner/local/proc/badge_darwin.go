package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
)

// openers lists the processes that have a file open. Without cgo, only the system's lsof can tell.
func openers(path string) (pids []int) {
	ctx, cancel := context.WithTimeout(context.Background(), KillWait)
	defer cancel()
	// Its status says nothing: it fails when it finds none, and a supervisor may reap it first.
	out, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-t", "--", path).Output()
	for word := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
