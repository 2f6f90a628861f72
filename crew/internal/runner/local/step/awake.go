package step

import (
	"os/exec"
	"runtime"
)

// KeepAwake keeps the machine from idle sleep until release is called or this
// process ends, however it does. Where the system does not offer that, it does
// nothing. release may be called more than once.
func KeepAwake() (release func()) {
	// Both tools hold on while their command runs, and cat runs until the pipe closes.
	cmd := exec.Command("systemd-inhibit", "--what=idle", "--who=foreman", "--why=Steps are running", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	hold, err := detached(cmd).StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	go func() { _ = cmd.Wait() }()
	return func() { _ = hold.Close() }
}
