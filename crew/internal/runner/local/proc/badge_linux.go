package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// openers lists the processes that have a file open.
func openers(path string) (pids []int) {
	path, _ = filepath.EvalSymlinks(path)
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, fd := range descriptors {
		if target, err := os.Readlink(fd); err == nil && target == path {
			pid, _ := strconv.Atoi(strings.Split(fd, "/")[2])
			pids = append(pids, pid)
		}
	}
	return pids
}
