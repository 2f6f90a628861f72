// Package step runs one process (an agent call, a setup command, a gate) so
// that it outlives its caller and is started at most once.
//
// A step is named by its directory. A supervisor, this same binary, holds the
// directory's lock for life, writes the start record before the process starts,
// and writes the exit record after its whole tree is dead. Whoever gets the
// lock can therefore tell what happened:
//
//	no start record          the process never ran, and may be started
//	start record only        the supervisor died: end the survivors, record Lost
//	exit record              the result, for good
package step

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Word is the first argument of a supervisor; the step's directory is the
// second. main hands such a command line to Supervise before anything else.
const Word = "__step"

// Spec says what a step runs.
type Spec struct {
	// Argv[0] is looked up in the absolute directories of Env's PATH.
	Argv []string
	Dir  string
	// Env is the whole environment, to which PWD and FOREMAN_STEP are added.
	// It is handed over in memory, never on disk.
	Env []string
	// Stdin is saved as the step's prompt file.
	Stdin string
	// Merge sends standard error to the standard output's file.
	Merge bool
	// Format names the watcher of the standard output. It is saved for readers.
	Format string
	// Timeout limits the whole step, and Stall the time that a watched step
	// may print nothing while it is not busy. Both count awake time; zero is none.
	Timeout, Stall time.Duration
}

// End says why a step ended.
type End string

// The ways in which a step ends.
const (
	Exited     End = "exited"      // by itself, or by somebody else's signal
	TimedOut   End = "timed_out"   // at Spec.Timeout
	Stalled    End = "stalled"     // at Spec.Stall
	Aborted    End = "aborted"     // at the watcher's word
	Stopped    End = "stopped"     // by a cancelled context, or a signal to the supervisor as at shutdown
	Lost       End = "lost"        // its supervisor died
	NotStarted End = "not_started" // the program could not be executed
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
}

// OK reports whether the process ended by itself with status 0.
func (e Exit) OK() bool { return e.End == Exited && e.Code == 0 }

// Info is what a viewer can know about a step.
type Info struct {
	Format  string
	Started time.Time // zero until the step starts
	Exit    *Exit     // nil until it has ended
}

// Stdout returns the path of the step's standard output.
func Stdout(dir string) string { return filepath.Join(dir, "stdout") }

// Stderr returns the path of the step's standard error, empty with Spec.Merge.
func Stderr(dir string) string { return filepath.Join(dir, "stderr") }

// Prompt returns the path of the step's standard input.
func Prompt(dir string) string { return filepath.Join(dir, "prompt") }

// Started reports whether the step's process may have been started, in which
// case Run will not start it again.
func Started(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, startFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Inspect reads a step's records, without waiting and without changing them.
// A step that has not started gives the zero Info.
func Inspect(dir string) (Info, error) {
	begun, err := readRecord[start](dir, startFile)
	if begun == nil {
		return Info{}, err
	}
	exit, err := readRecord[Exit](dir, exitFile)
	return Info{Format: begun.Format, Started: begun.Time, Exit: exit}, err
}
