package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// KillWait is how long Tree.End waits for killed processes to be gone.
const KillWait = 10 * time.Second

// Tree describes the processes that a session leader started: its
// descendants, the known ones, the marked ones, the descendants of all these,
// and the rest of its session for as long as one of them is in it. (Once a
// session is empty, its number may go to a stranger.)
type Tree struct {
	Leader ID
	// Known are members that were identified earlier. End adds those it finds,
	// so that they stay members when their parents die.
	Known []ID
	// A process is marked if it is no older than the leader and its environment
	// variable Variable contains Token.
	Variable, Token string
	// Badge is the path that was given to NewBadge. Those who have it open count as marked.
	Badge string
}

// End sends TERM to the tree, and KILL to what is left after grace. It returns
// nil only once no member runs. The calling process is spared.
func (t *Tree) End(grace time.Duration) error {
	const maxPause, maxDoubts = 50 * time.Millisecond, 8
	asked := map[ID]bool{}
	doubts := 0
	// Counting the pauses, not the clock, keeps a freeze from using up the wait.
	var waited time.Duration
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		members, sure, err := t.members()
		if err != nil {
			return fmt.Errorf("list processes: %w", err)
		}
		if len(members) == 0 && t.findWearers() {
			clear(asked)
			continue
		}
		if len(members) == 0 {
			doubts++
			if sure || doubts > maxDoubts {
				return nil
			}
		} else if waited > grace+KillWait {
			return fmt.Errorf("process %d cannot be killed: end it yourself, then try again", members[0].PID)
		}
		first := len(asked) == 0
		for _, p := range members {
			// A signal that fails shows as a member that stays.
			switch {
			case waited >= grace:
				_ = p.Signal(syscall.SIGKILL)
			case !asked[p.ID] && (first || !hasParent(members, p)):
				// What a member starts while it shuts down is its clean-up, and may finish.
				asked[p.ID] = true
				_ = p.Signal(syscall.SIGTERM, syscall.SIGCONT)
			}
		}
		time.Sleep(pause)
		waited += pause
	}
}

func hasParent(members []process, child process) bool {
	return slices.ContainsFunc(members, func(p process) bool { return p.PID == child.parent })
}

// members lists the live members, parents first where that is known. It is not
// sure if a process that could be marked was in the middle of exec.
func (t *Tree) members() (members []process, sure bool, err error) {
	all, err := table()
	if err != nil {
		return nil, false, err
	}
	known := map[ID]bool{t.Leader: true}
	for _, id := range t.Known {
		known[id] = true
	}
	sure = true
	var queue, session []process
	children := map[int][]process{}
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
		if p.session == t.Leader.PID {
			session = append(session, p)
		}
		if known[p.ID] {
			queue = append(queue, p)
		} else if p.Boot == t.Leader.Boot && p.Start >= t.Leader.Start {
			marked, readable := t.marks(p)
			sure = sure && readable
			if marked {
				queue = append(queue, p)
			}
		}
	}
	seen := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if seen[p.PID] {
			continue
		}
		seen[p.PID] = true
		queue = append(queue, children[p.PID]...)
		if p.session == t.Leader.PID {
			queue, session = append(queue, session...), nil
		}
		if p.PID == os.Getpid() {
			continue
		}
		members = append(members, p)
		if !known[p.ID] {
			t.Known = append(t.Known, p.ID)
		}
	}
	return members, sure, nil
}

// marks reports whether p carries the token, and whether that could be told.
func (t *Tree) marks(p process) (marked, readable bool) {
	if t.Token == "" {
		return false, true
	}
	env := environ(p.PID)
	if len(env) == 0 {
		// It may have begun an exec, or even finished it, since the table was read.
		if now, err := lookup(p.PID); err == nil && now.loading {
			return false, false
		}
		env = environ(p.PID)
	}
	prefix, token := []byte(t.Variable+"="), []byte(t.Token)
	return slices.ContainsFunc(env, func(entry []byte) bool {
		return bytes.HasPrefix(entry, prefix) && bytes.Contains(entry, token)
	}), true
}
