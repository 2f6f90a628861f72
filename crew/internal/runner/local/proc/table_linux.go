package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// AdoptOrphans makes this process the parent of every descendant whose own
// parent exits, so that none can leave the tree.
func AdoptOrphans() error {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

var bootID = sync.OnceValue(func() string {
	// Where a sandbox hides it, pid and start time still have to match.
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// Rebooted reports whether the machine is known to have restarted since the process began.
func (id ID) Rebooted() bool { return id.Boot != "" && bootID() != "" && id.Boot != bootID() }

// table lists the processes. /proc is no snapshot: a process can fork and exit
// between the listing and the reading. So whenever one has ended, the listing
// is taken again for the children that it may have left.
func table() ([]process, error) {
	const maxListings = 8
	var all []process
	seen := map[int]bool{}
	for range maxListings {
		entries, err := os.ReadDir("/proc")
		if err != nil {
			return nil, err
		}
		ended := false
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || seen[pid] {
				continue
			}
			seen[pid] = true
			p, err := lookup(pid)
			switch {
			case err == nil && !p.dead:
				all = append(all, p)
			case err == nil, os.IsNotExist(err), errors.Is(err, unix.ESRCH):
				ended = true
			case !os.IsPermission(err):
				return nil, err
			}
		}
		if !ended {
			break
		}
	}
	return all, nil
}

func lookup(pid int) (process, error) {
	// Every step ends with one of these for each process of the machine, and os.ReadFile takes three times the system calls.
	path := "/proc/" + strconv.Itoa(pid) + "/stat"
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return process{}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	var stat [2048]byte // 52 numbers and a short name
	n, err := unix.Read(fd, stat[:])
	if err != nil {
		return process{}, &os.PathError{Op: "read", Path: path, Err: err}
	}
	return parseStat(pid, stat[:n])
}

func parseStat(pid int, stat []byte) (process, error) {
	// Fields as proc_pid_stat(5) numbers them, and two of the kernel's flags.
	const (
		state, parent, session, flags, threads, start, code = 3, 4, 6, 9, 20, 22, 26

		exiting, kernelThread = 0x4, 0x200000
	)
	// The command's name comes before them and may hold any character.
	fields := make([]string, 0, code-state+1)
	for field := range strings.FieldsSeq(string(stat[bytes.LastIndexByte(stat, ')')+1:])) {
		if fields = append(fields, field); len(fields) == cap(fields) {
			break
		}
	}
	if len(fields) <= code-state {
		return process{}, fmt.Errorf("/proc/%d/stat has too few fields", pid)
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field-state], 10, 64)
		return n
	}
	return process{
		ID:      ID{PID: pid, Start: number(start), Boot: bootID()},
		parent:  int(number(parent)),
		session: int(number(session)),
		// A process whose first thread has exited shows as a zombie while the others run.
		dead:      (fields[0] == "Z" || fields[0] == "X") && number(threads) <= 1,
		suspended: fields[0] == "T",
		loading:   number(code) == 0 && number(flags)&(exiting|kernelThread) == 0,
	}, nil
}

// environ returns the environment that a process was started with, or nothing
// if it is gone or another user's.
func environ(pid int) [][]byte {
	block, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	if len(block) == 0 {
		return nil
	}
	return bytes.Split(block, []byte{0})
}
