package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Kind says what a command is for. Its environment depends on that, and a runner may confine each kind differently.
type Kind string

// The kinds of command.
const (
	Setup Kind = "setup"
	Gate  Kind = "gate"
	Hook  Kind = "hook"  // git commit, with the repository's hooks
	Agent Kind = "agent" // the only kind whose standard error is kept apart from its output
	Visit Kind = "visit" // the user's own, in try or takeover
)

// Command is a program to run in a workspace's Dir.
type Command struct {
	Kind   Kind
	Argv   []string
	Env    []string // the whole environment; it is never written to disk
	Stdin  string
	Format string // the protocol of an agent's output
	// Timeout limits the whole step, and Stall the time that an agent may print
	// nothing while it is not busy. Both count awake time; zero is no limit.
	Timeout, Stall time.Duration

	// Literal names the variables whose values the config spells out. These may point at what only the user's checkout has.
	Literal []string
	// Services are the ports of the user's machine that the command is meant to use.
	Services []int
}

// End says why a step ended.
type End string

// The ways in which a step ends.
const (
	Exited     End = "exited"      // by itself, or by somebody else's signal
	TimedOut   End = "timed_out"   // at Command.Timeout
	Stalled    End = "stalled"     // at Command.Stall
	Aborted    End = "aborted"     // because of what it printed
	Stopped    End = "stopped"     // by a cancelled context, or a signal as at shutdown
	Lost       End = "lost"        // whatever watched over it died, so its result is unknown
	NotStarted End = "not_started" // the program could not be executed
	Strayed    End = "strayed"     // it tested the user's checkout, so its result is void; Detail has the cause and the cure
	DiskFull   End = "disk_full"   // its output could not be saved; Detail has the system's reason
)

// Exit is the result of a step.
type Exit struct {
	// Code is the exit status, or -1 after a signal and for every End but Exited.
	Code int `json:"code"`
	End  End `json:"end"`
	// Detail explains a Code of -1 to a person.
	Detail  string    `json:"detail,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Rebooted says that the step was ended from outside, and that the machine has restarted since it began.
	Rebooted bool `json:"-"`
}

// OK reports whether the process ended by itself with status 0.
func (e Exit) OK() bool { return e.End == Exited && e.Code == 0 }

// Took returns how long the process ran. It is never negative, though the clock was set back meanwhile.
func (e Exit) Took() time.Duration { return max(e.Ended.Sub(e.Started), 0) }

// Info is what a viewer can know about a step.
type Info struct {
	Format  string
	Started time.Time // zero until the step starts
	Exit    *Exit     // nil until it has ended
}

// Step is one run of a command, named by the folder on the user's machine that holds its record.
// Every runner writes the same files there, so logs can be read without one, after the workspace is gone.
type Step string

// The records in a step's folder. A later version of foreman may read them, so they only ever gain fields.
const (
	StartFile = "start.json" // a Start, written before the command can have started
	ExitFile  = "exit.json"  // an Exit, written once all its processes are dead and its output is complete
)

// Start is the part of a start record that all runners share.
type Start struct {
	Time   time.Time `json:"time"`
	Format string    `json:"format,omitempty"`
}

// Steps lists the steps in a folder that have started.
func Steps(dir string) (steps []Step) {
	entries, _ := os.ReadDir(dir) // there is no folder before the first step, or after clean
	for _, e := range entries {
		if s := Step(filepath.Join(dir, e.Name())); e.IsDir() && s.Started() {
			steps = append(steps, s)
		}
	}
	return steps
}

// Stdout returns the file that holds the step's output.
func (s Step) Stdout() string { return filepath.Join(string(s), "stdout") }

// Stderr returns the file that holds an agent's standard error.
func (s Step) Stderr() string { return filepath.Join(string(s), "stderr") }

// Prompt returns the file that holds the step's standard input.
func (s Step) Prompt() string { return filepath.Join(string(s), "prompt") }

// Hints returns the file, if any, in which a runner explains how the command's surroundings differed from the user's own.
func (s Step) Hints() string { return filepath.Join(string(s), "hints") }

// Started reports whether the command may have started. If so, it is never started again.
func (s Step) Started() bool {
	_, err := os.Stat(filepath.Join(string(s), StartFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Inspect reads the step's records without waiting. A step that has not started gives the zero Info.
func (s Step) Inspect() (Info, error) {
	begun, err := ReadRecord[Start](s, StartFile)
	if begun == nil {
		return Info{}, err
	}
	exit, err := ReadRecord[Exit](s, ExitFile)
	return Info{Format: begun.Format, Started: begun.Time, Exit: exit}, err
}

// Tail returns the last n bytes of the step's output, or nothing if that cannot be read.
func (s Step) Tail(n int64) string {
	f, err := os.Open(s.Stdout())
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	size, _ := f.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(f, max(size-n, 0), n))
	return string(data)
}

// ReadRecord reads one of a step's records. It returns nil if there is none.
func ReadRecord[T any](s Step, name string) (*T, error) {
	path := filepath.Join(string(s), name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var record T
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, fmt.Errorf("%s is damaged (remove its directory to run the step again): %w", path, err)
	}
	return &record, nil
}
