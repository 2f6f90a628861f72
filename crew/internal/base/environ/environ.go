// Package environ reads an environment that is held as NAME=value entries.
package environ

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Get returns the last value of name, as a child process would see it, or nothing.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// LookPath is exec.LookPath for env's PATH. It returns an absolute path, or "" if there is no such
// program. Relative paths are skipped, since a repository could supply the program through one.
func LookPath(env []string, name string) string {
	dirs := filepath.SplitList(Get(env, "PATH"))
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) {
			if _, err := exec.LookPath(path); err == nil {
				return path
			}
		}
	}
	return ""
}
