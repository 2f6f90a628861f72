package git

import (
	"bufio"
	"encoding/json"
	"os"
	"slices"
	"strings"
)

// CommitCommand returns the command that commits what is staged in the worktree it is run in, with
// the repository's hooks and signing, and the variables to add to an environment that went through
// Scrub. Both paths must be absolute. The message is taken verbatim.
func CommitCommand(messageFile, traceFile string) (argv, env []string) {
	argv = slices.Concat([]string{"git"}, flags(quiet), flags([]string{"i18n.commitEncoding=UTF-8", "rerere.enabled=false"}),
		[]string{"commit", "--quiet", "--cleanup=verbatim", "--file=" + messageFile})
	return argv, []string{"GIT_TRACE2_EVENT=" + traceFile, "GIT_TRACE2_PARENT_SID=", "GIT_EDITOR=:", "GIT_TERMINAL_PROMPT=0"}
}

// FailureKind says why a commit failed, and so whose it is to mend.
type FailureKind string

// The kinds of failure. Only HookRejected is the worker's.
const (
	HookRejected    FailureKind = "hook"    // pre-commit refused the files
	MessageRejected FailureKind = "message" // commit-msg or prepare-commit-msg refused the message
	SigningFailed   FailureKind = "signing"
	OtherFailure    FailureKind = "other"
)

// Failure is a failed run of CommitCommand.
type Failure struct {
	Kind   FailureKind
	Hook   string // the hook that refused, if one did
	Output string
}

// traceEvent is a line of git's trace2 event format.
type traceEvent struct {
	Event   string   `json:"event"`
	Session string   `json:"sid"`
	Child   int      `json:"child_id"`
	Hook    string   `json:"hook_name"`
	Argv    []string `json:"argv"`
	Code    int      `json:"code"`
	Message string   `json:"msg"`
}

// CommitFailure tells why CommitCommand failed. It goes by git's trace, since hooks may print anything.
func CommitFailure(traceFile, output string) Failure {
	failure := Failure{Kind: OtherFailure, Output: strings.TrimSpace(output)}
	f, err := os.Open(traceFile)
	if err != nil {
		return failure
	}
	defer func() { _ = f.Close() }()
	children := map[int]traceEvent{}
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return failure
		}
		var e traceEvent
		// The git commands that hooks run write here too, with their parent's id and a slash.
		if json.Unmarshal(line, &e) != nil || strings.Contains(e.Session, "/") {
			continue
		}
		switch child := children[e.Child]; {
		case e.Event == "start": // the file may hold an earlier try
			failure.Kind, failure.Hook = OtherFailure, ""
		case e.Event == "child_start":
			children[e.Child] = e
		case e.Event == "error" && strings.Contains(e.Message, "user.signingkey"):
			failure.Kind = SigningFailed
		case e.Event != "child_exit" || e.Code == 0:
		case child.Hook == "pre-commit":
			failure.Kind, failure.Hook = HookRejected, child.Hook
		case child.Hook == "commit-msg" || child.Hook == "prepare-commit-msg":
			failure.Kind, failure.Hook = MessageRejected, child.Hook
		case slices.Contains(child.Argv, "-bsau") || slices.Contains(child.Argv, "-Y"): // gpg, ssh-keygen
			failure.Kind = SigningFailed
		}
	}
}
