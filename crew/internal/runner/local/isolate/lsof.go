package isolate

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// This file reads the tools with which macOS lists sockets. It is built everywhere, so that it is tested on Linux too.

func lsofListeners(ctx context.Context, lsof string, wanted func(dir string) bool) (servers []server) {
	// each calls f with every file that lsof lists, which exits with 1 if there is none.
	each := func(f func(process server, file string), args ...string) {
		out, _ := exec.CommandContext(ctx, lsof, append([]string{"-nPw", "-Fpcn"}, args...)...).Output()
		var process server
		for line := range strings.Lines(string(out)) {
			switch value := strings.TrimSuffix(line[1:], "\n"); line[0] {
			case 'p':
				process.PID, _ = strconv.Atoi(value)
			case 'c':
				process.Name = value
			case 'n':
				f(process, value)
			}
		}
	}
	var pids []string
	each(func(s server, address string) {
		s.Port = portOf(address)
		servers, pids = append(servers, s), append(pids, strconv.Itoa(s.PID))
	}, "-iTCP", "-sTCP:LISTEN")
	inside := map[int]bool{}
	if len(pids) > 0 {
		each(func(s server, dir string) { inside[s.PID] = wanted(dir) }, "-a", "-dcwd", "-p", strings.Join(pids, ","))
	}
	return slices.DeleteFunc(servers, func(s server) bool { return !inside[s.PID] })
}

// readNetstat reads lines such as "tcp4  0  0  127.0.0.1.3000  127.0.0.1.51234  TIME_WAIT".
func readNetstat(table string) (all []connection) {
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 5 && strings.HasPrefix(f[0], "tcp") && f[5] != "LISTEN" {
			all = append(all, connection{Local: portOf(f[3]), Remote: portOf(f[4]), Open: f[5] == "ESTABLISHED"})
		}
	}
	return all
}

func portOf(address string) int {
	port, _ := strconv.Atoi(address[strings.LastIndexAny(address, ".:")+1:])
	return port
}
