package job

import (
	"strings"
	"testing"
)

// Any file gives a job, or an error that names the file and is safe for a terminal.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("builder: &b {model: \"\\e[2J\"}\nreviewers: [*b, *b]\nwrite_set: [../a]\n")
	f.Fuzz(func(t *testing.T, file string) {
		_, err := Parse("job.yaml", []byte(file))
		if err != nil && (!strings.Contains(err.Error(), "job.yaml") || strings.Contains(err.Error(), "\x1b")) {
			t.Errorf("%q", err)
		}
	})
}
