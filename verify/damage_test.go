package verify

import (
	"strings"
	"testing"
)

func TestOnlyTheProjectsOwnCodeIsDamaged(t *testing.T) {
	for file, want := range map[string]bool{
		"src/shop/__init__.py": true, "cmd/main.go": true, "src/a.tsx": true, "src/main/java/A.java": true,
		"setup.py": false, "conftest.py": false, "vite.config.ts": false, "types.d.ts": false, "build.rs": false, ".eslintrc.js": false,
		"a_test.go": false, "src/test/java/A.java": false, "vendor/x/y.go": false, "README.md": false, "check.sh": false,
	} {
		if IsSource(file) != want {
			t.Errorf("IsSource(%q) is not %t", file, want)
		}
	}
}

func TestAPythonScriptIsDamagedBeforeItCanExit(t *testing.T) {
	got := string(Damage("tool.py", []byte("import sys\nif __name__ == '__main__':\n    sys.exit(0)\n")))
	if !strings.HasPrefix(got, "import sys\n\nraise RuntimeError(") || !strings.HasSuffix(got, ")\nif __name__ == '__main__':\n    sys.exit(0)\n") {
		t.Errorf("got %q", got)
	}
}
