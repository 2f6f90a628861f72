package git

import (
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
)

// caseless opens a file by its name in any letter case, and lists it as it was written, as macOS does.
type caseless struct{ files fstest.MapFS }

func (c caseless) Open(name string) (fs.File, error) {
	for file := range c.files {
		if len(file) >= len(name) && strings.EqualFold(file[:len(name)], name) {
			return c.files.Open(file[:len(name)])
		}
	}
	return c.files.Open(name)
}

func TestCaseRenames(t *testing.T) {
	t.Parallel()
	disk := fstest.MapFS{"Button.js": {}, "Lib/deep/a": {}, "Lib/B": {}, "same": {}, "Docs/a": {}, "Docs/b": {}, "README": {}}
	tracked := []string{"button.js", "lib/deep/a", "lib/b", "same", "deleted", "Docs/a", "docs/b", "README", "readme"}
	want := map[string]string{"button.js": "Button.js", "lib/deep/a": "Lib/deep/a", "lib/b": "Lib/B"}
	if got := caseRenames(caseless{disk}, tracked); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := caseRenames(disk, tracked); len(got) > 0 {
		t.Errorf("where letter case counts, git finds the renames itself, but got %v", got)
	}
}
