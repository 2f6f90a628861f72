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
