package isolate

import (
	"context"
	"os/exec"
)

func connections(ctx context.Context) []connection {
	out, _ := exec.CommandContext(ctx, "/usr/sbin/netstat", "-an", "-p", "tcp").Output()
	return readNetstat(string(out))
}

// listeners lists the user's listening processes whose working folder is a wanted one.
func listeners(ctx context.Context, wanted func(dir string) bool) []server {
	return lsofListeners(ctx, "/usr/sbin/lsof", wanted)
}
