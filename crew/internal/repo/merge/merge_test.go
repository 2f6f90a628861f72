package merge

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func TestMerge(t *testing.T) {
	r := gittest.New(t)
	repo, err := git.OpenEnv(t.Context(), r.Dir, r.Env)
	if err != nil {
		t.Fatal(err)
	}
	const conflict, mod = "", "module m\n\ngo 1.22\n"
	for _, c := range []struct{ name, file, base, ours, theirs, want string }{
		{"same place", "a.md", "# Log\n\n- old\n", "# Log\n\n- a\n- old\n", "# Log\n\n- b\n- old\n", "# Log\n\n- a\n- b\n- old\n"},
		{"lines in common stay in both", "a.go", "x\n", "x\nfunc a() {\n}\n", "x\nfunc b() {\n}\n", "x\nfunc a() {\n}\nfunc b() {\n}\n"},
		{"no last line end", "a.md", "x", "x\na", "x\nb", "x\na\nb"},
		{"CRLF", "a.md", "x\r\n", "x\r\na\r\n", "x\r\nb", "x\r\na\r\nb\r\n"},
		{"a long underline", "a.rst", "x\n", "x\n" + "========================================\n", "x\nb\n", "x\n========================================\nb\n"},
		{"both made it", "a.md", "", "# Log\n- a\n", "# Log\n- b\n", "# Log\n- a\n- b\n"},
		{"ours has it already", "a.md", "x\n", "x\nme\na\n", "x\na\n", "x\nme\na\n"},
		{"theirs has ours too", "a.md", "x\n", "x\na\n", "x\na\nb\n", "x\na\nb\n"},
		{"a part of a line is no copy", "a.md", "x\n", "x\nba\n", "x\na\n", "x\nba\na\n"},
		{"two versions of a new file", "a.py", "", "n = 1\ndef f():\n  pass\n", "n = 2\ndef f():\n  pass\n", conflict},
		{"pick", "a.md", "x\na\n", "x\n", "x\na\nb\n", "x\nb\n"},
		{"pick", "a.md", "x\na\n", "x\nme\n", "x\nb\na\n", "x\nb\nme\n"},
		{"pick", "a.md", "x\na\n", "x\n", "x\nA\nb\n", conflict},
		{"one line changed twice", "a.md", "x\n", "a\n", "b\n", conflict},
		{"added beside a removal", "a.md", "x\ny\n", "x\ny\na\n", "x\n", conflict},
		{"undo", "a.md", "x\ny\n", "x\ny\na\n", "x\n", "x\na\n"},

		{
			"last entries", "package.json", "{\n\t\"files\": [\"a\"],\n\t\"d\": {\n\t\t\"a\": 1\n\t}\n}\n",
			"{\n\t\"files\": [\"a\"],\n\t\"d\": {\n\t\t\"a\": 1,\n\t\t\"z\": 1\n\t}\n}\n",
			"{\n\t\"files\": [\"a\"],\n\t\"d\": {\n\t\t\"a\": 1,\n\t\t\"m\": 1\n\t}\n}\n",
			"{\n\t\"files\": [\"a\"],\n\t\"d\": {\n\t\t\"a\": 1,\n\t\t\"m\": 1,\n\t\t\"z\": 1\n\t}\n}\n",
		},
		{"first entries", "a.json", `{"n":1}`, `{"n":1,"d":{"b":1}}`, `{"n":1,"d":{"a":1}}`, `{"n":1,"d":{"a":1,"b":1}}`},
		{"elements", "a.json", `[1]`, `[1, 3]`, `[1, 2]`, `[1, 3, 2]`},
		{"a key removed", "a.json", `{"a":1,"b":1}`, `{"b":1,"c":1}`, `{"a":1,"b":1,"d":1}`, `{"b":1,"c":1,"d":1}`},
		{"one key, two values", "a.json", `{}`, `{"a":1}`, `{"a":2}`, conflict},
		{"removed and changed", "a.json", `{"a":1}`, `{}`, `{"a":2}`, conflict},
		{"an element changed twice", "a.json", `[1]`, `[2]`, `[3]`, conflict},

		{
			"a lone require becomes a block", "go.mod", mod + "\nrequire x.io/m v1.0.0\n",
			mod + "\nrequire (\n\tx.io/m v1.0.0\n\tx.io/z v1.0.0\n)\n\nrequire x.io/i v1.2.0 // indirect\n",
			"module m\n\ngo 1.23.0\n\nrequire (\n\tx.io/a v1.0.0\n\tx.io/m v1.0.0\n)\n\nrequire x.io/i v1.10.0 // indirect\n",
			"module m\n\ngo 1.23.0\n\nrequire (\n\tx.io/a v1.0.0\n\tx.io/m v1.0.0\n\tx.io/z v1.0.0\n)\n\nrequire x.io/i v1.10.0 // indirect\n",
		},
		{
			"their replace stays", "go.mod", mod, mod + "\nrequire x.io/a v1.0.0\n", mod + "\nrequire x.io/b v1.0.0\n\nreplace x.io/b => ./b\n",
			mod + "\nrequire (\n\tx.io/a v1.0.0\n\tx.io/b v1.0.0\n)\n\nreplace x.io/b => ./b\n",
		},
		{
			"each adds a replace", "go.mod", mod, mod + "\nrequire x.io/a v1.0.0\n\nreplace x.io/a => ./a\n", mod + "\nrequire x.io/b v1.0.0\n\nreplace x.io/b => ./b\n",
			mod + "\nrequire x.io/a v1.0.0\n\nreplace x.io/a => ./a\n\nrequire x.io/b v1.0.0\n\nreplace x.io/b => ./b\n",
		},
		{"two versions chosen", "go.mod", mod + "require x.io/a v1.0.0\n", mod + "require x.io/a v1.1.0\n", mod + "require x.io/a v1.2.0\n", conflict},
	} {
		got, ok, err := versions{c.base, c.ours, c.theirs}.merge(t.Context(), repo, c.file, Sides{Undo: c.name == "undo", Pick: c.name == "pick"})
		if !ok {
			got = conflict
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
