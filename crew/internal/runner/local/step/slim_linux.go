package step

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// slim unmaps the pages of the program that start-up touched. Every package of
// foreman initialises in a supervisor too, which then holds megabytes of code
// that it never runs again. The pages that it does need come back from the
// file. A mapping that is writable, or that relocation wrote to, is left alone.
func slim() {
	maps, _ := os.ReadFile("/proc/self/smaps")
	var from, to uintptr
	clean := false
	for line := range strings.Lines(string(maps)) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && strings.Contains(fields[0], "-"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &from, &to)
			clean = err == nil && fields[4] != "0" && (fields[1] == "r-xp" || fields[1] == "r--p")
		case clean && len(fields) == 3 && fields[0] == "Anonymous:" && fields[1] == "0":
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_DONTNEED)
		}
	}
}
