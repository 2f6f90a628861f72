package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathMayReachTheCheckoutByAnotherName(t *testing.T) {
	top := t.TempDir()
	root := filepath.Join(top, "Project")
	if err := os.MkdirAll(filepath.Join(root, "Src"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got, want := asListed(filepath.Join(top, "project", "SRC")), filepath.Join(root, "Src"); got != want {
		t.Errorf("the folder is spelled %s, want %s", got, want)
	}
	// Where letter case counts, a link stands in for the other spelling.
	other := filepath.Join(top, "project")
	if err := os.Symlink(root, other); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	for path, want := range map[string]string{other + "/Src/new.go": "Src/new.go", other: ".", top + "/x": "../x"} {
		if got, err := relativeTo(root, path); err != nil || got != want {
			t.Errorf("%s is %q (%v), want %q", path, got, err, want)
		}
	}
}
