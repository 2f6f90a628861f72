package proc

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing: macOS gives every orphan to launchd, and a Tree
// finds them by their mark and their session.
func AdoptOrphans() error { return nil }

// Rebooted reports whether the machine is known to have restarted since the process began.
func (id ID) Rebooted() bool {
	boot, err := unix.SysctlTimeval("kern.boottime")
	return err == nil && id.Start != 0 && id.Start < boot.Nano()
}

// table lists the live processes.
func table() ([]process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	all := make([]process, 0, len(rows))
	for i := range rows {
		if p := fromRow(&rows[i]); !p.dead {
			all = append(all, p)
		}
	}
	return all, nil
}

func lookup(pid int) (process, error) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return fromRow(row), nil
}

func fromRow(row *unix.KinfoProc) process {
	const stopped, zombie = 4, 5 // SSTOP, SZOMB
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return process{
		// The start is a date, so it differs between boots by itself.
		ID:        ID{PID: pid, Start: row.Proc.P_starttime.Nano()},
		parent:    int(row.Eproc.Ppid),
		session:   session,
		dead:      row.Proc.P_stat == zombie,
		suspended: row.Proc.P_stat == stopped,
	}
}

// environ returns the environment that a process was started with, or nothing
// if it is gone or another user's.
func environ(pid int) [][]byte {
	// The block holds argc, the program's path, padding, the arguments and the environment.
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(block) < 4 {
		return nil
	}
	argc := int(binary.NativeEndian.Uint32(block))
	_, rest, _ := bytes.Cut(block[4:], []byte{0})
	words := bytes.Split(bytes.TrimLeft(rest, "\x00"), []byte{0})
	return words[min(argc, len(words)):]
}
