// Package environ reads an environment that is held as NAME=value entries.
package environ

import (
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
