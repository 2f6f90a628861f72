package isolate

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The states of a socket in /proc/net/tcp.
const established, listening = "01", "0A"

type socket struct {
	connection
	state, inode string
}

// sockets lists the TCP sockets. Where a sandbox hides the table, there are none.
func sockets() (all []socket) {
	port := func(address string) int {
		n, _ := strconv.ParseUint(address[strings.LastIndexByte(address, ':')+1:], 16, 16)
		return int(n)
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			if f := strings.Fields(line); len(f) > 9 && f[0] != "sl" {
				all = append(all, socket{connection{Local: port(f[1]), Remote: port(f[2]), Open: f[3] == established}, f[3], f[9]})
			}
		}
	}
	return all
}

func connections(context.Context) (all []connection) {
	for _, s := range sockets() {
		if s.state != listening {
			all = append(all, s.connection)
		}
	}
	return all
}

// listeners lists the user's listening processes whose working folder is a wanted one.
func listeners(_ context.Context, wanted func(dir string) bool) (servers []server) {
	owners, asked := map[string]int{}, map[string]bool{}
	processes, _ := os.ReadDir("/proc")
	for _, p := range processes {
		pid, notProcess := strconv.Atoi(p.Name())
		dir, err := os.Readlink(filepath.Join("/proc", p.Name(), "cwd"))
		if notProcess != nil || err != nil {
			continue
		}
		if _, ok := asked[dir]; !ok {
			asked[dir] = wanted(dir)
		}
		if !asked[dir] {
			continue
		}
		files, _ := filepath.Glob(filepath.Join("/proc", p.Name(), "fd", "*"))
		for _, file := range files {
			target, _ := os.Readlink(file)
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				owners[strings.TrimSuffix(inode, "]")] = pid
			}
		}
	}
	if len(owners) == 0 {
		return nil
	}
	for _, s := range sockets() {
		if pid, ok := owners[s.inode]; ok && s.state == listening {
			command, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "cmdline"))
			program, _, _ := strings.Cut(string(command), "\x00")
			servers = append(servers, server{PID: pid, Name: filepath.Base(program), Port: s.Local})
		}
	}
	return servers
}
