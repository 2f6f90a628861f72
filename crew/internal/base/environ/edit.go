package environ

import "strings"

// Without returns a copy of env without the variables for which drop is true.
// It is never nil, which to os/exec would mean this process's whole environment.
func Without(env []string, drop func(name, value string) bool) []string {
	kept := make([]string, 0, len(env))
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); !drop(name, value) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Set returns a copy of env with each NAME=value set. An empty value removes the name.
func Set(env []string, vars ...string) []string {
	for _, entry := range vars {
		name, value, _ := strings.Cut(entry, "=")
		env = Without(env, func(other, _ string) bool { return other == name })
		if value != "" {
			env = append(env, entry)
		}
	}
	return env
}
