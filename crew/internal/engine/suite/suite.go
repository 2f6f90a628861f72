// Package suite learns the result of each test that a gate runs, with no config, from go test,
// pytest, Vitest, Jest, node --test and cargo test, and from JUnit XML.
//
// Put the helpers in an empty folder outside the worktree, run the gate through them from the
// worktree's root, and read the folder afterwards:
//
//	for _, f := range suite.Files(suite.Options{Cover: true}) {
//		// write f.Data to f.Path under scratch, making folders; none need be executable
//	}
//	argv := suite.Argv(scratch, command) // in place of /bin/sh -c command
//	run := suite.Run{Command: command, Failed: code != 0, Scratch: os.DirFS(scratch), Tree: os.DirFS(dir), Reports: reports}
//	results := run.Results()          // Counted, Whole, Failures, Summary
//	lost, sure := suite.Lost(base, results)
//	lines := run.Uncovered(changed)   // changed comes from verify.AddedLines
//	excerpt, err := suite.Excerpt(log) // for a red gate with no Failures
//
// To run some tests again, run the same command with Options.Only. So its flags and set-up stay,
// and nothing runs that was not approved. Read the results before the worktree is reset.
//
// The helpers need a POSIX shell, its usual tools and the runner's own language. They reach a
// runner through PATH, PYTHONPATH and NODE_OPTIONS, so a Makefile or a package script is no
// obstacle. A runner that they do not reach (an unknown one, go by its full path, one inside tox
// or another container) runs as ever and is not counted. Whole speaks of the runs that were seen:
// it cannot know what a Makefile would have run after a step that failed.
//
// Go runs with -json, which the test cache keeps, and under which testing.Verbose is true.
package suite

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed helpers
var helpers embed.FS

// Options says what a gate's run should do besides counting.
type Options struct {
	// Only narrows the run to these tests: by name in Go, pytest and cargo, and by file in
	// JavaScript. A Test with nothing but a File stands for that file's tests, and in Go for its
	// package's. A runner that cannot narrow runs more, never less.
	Only []Test `json:"only,omitempty"`
	// Cover has Go 1.25 or later note which lines each package's own tests run. Go caches such
	// runs apart from others, so set it for all runs of a gate or for none.
	Cover bool `json:"cover,omitempty"`
}

// File is a helper, with its path in the scratch folder.
type File struct {
	Path string
	Data []byte
}

const optionsFile = "options.json"

// Files returns what the scratch folder must hold before the gate runs.
func Files(o Options) []File {
	var files []File
	// Embedded files can always be read, and Options can always be encoded.
	_ = fs.WalkDir(helpers, "helpers", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			data, _ := helpers.ReadFile(name)
			files = append(files, File{strings.TrimPrefix(name, "helpers/"), data})
		}
		return nil
	})
	o.Only = slices.Clone(o.Only)
	for i := range o.Only {
		o.Only[i].Output = ""
	}
	options, _ := json.Marshal(o)
	return append(files, File{optionsFile, options}, File{"only.cargo", cargoFilter(o.Only)})
}

// Argv returns the arguments that run a shell line with the helpers. Scratch is the folder's
// absolute path in the workspace. Cargo is counted only if stdout and stderr are one stream.
func Argv(scratch, command string) []string {
	return []string{"/bin/sh", path.Join(scratch, "run.sh"), command}
}
