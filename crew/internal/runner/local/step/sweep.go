package step

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// tokenVariable marks a step's processes. Where a step runs foreman itself, as
// a gate may, it lists the tokens of the enclosing steps too, so that the inner
// scheduler, supervisors and steps all remain the outer step's.
const tokenVariable = "FOREMAN_STEP"

// grace lies between TERM and KILL. Claude Code needs up to two seconds to end
// its commands and save its session's cost.
const grace = 3 * time.Second

// mark returns env with the tokens that this process carries, and any more.
func mark(env []string, more ...string) []string {
	tokens := append(strings.Fields(os.Getenv(tokenVariable)), more...)
	marked := append([]string{}, env...) // never nil, which os/exec takes for "inherit"
	if len(tokens) == 0 {
		return marked
	}
	return append(marked, tokenVariable+"="+strings.Join(tokens, " "))
}

// sweep ends all of a step's processes. The caller holds the lock.
func sweep(dir string, begun start) error {
	if begun.Lock != 0 && begun.Lock != lockInode(dir) {
		return nil // a copy that was put in the original's place
	}
	tree := proc.Tree{Leader: begun.Supervisor, Variable: tokenVariable, Token: begun.Token, Badge: filepath.Join(dir, badgeFile)}
	if known, _ := runner.ReadRecord[[]proc.ID](runner.Step(dir), knownFile); known != nil {
		tree.Known = *known
	}
	if err := tree.End(grace); err != nil {
		remember(dir, tree.Known...)
		return fmt.Errorf("the step in %s is not proven dead: %w", dir, err)
	}
	return nil
}

// remember names members of the tree for a later sweep. It only adds to what
// the token finds and means nothing after a reboot, so it is not synced, and a
// failure to write or read it stops nothing.
func remember(dir string, members ...proc.ID) {
	if data, err := json.Marshal(members); err == nil {
		_ = os.WriteFile(filepath.Join(dir, knownFile), data, 0o600)
	}
}
