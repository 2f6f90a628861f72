package git_test

import (
	"slices"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func TestSearch(t *testing.T) {
	r := gittest.New(t, "a é.go", "f(2, 3)\n", "sub/b", "x = \"-e.\"\n", "c", "\"-ex\"\n")
	r.Git("config", "grep.lineNumber", "true")
	var got []string
	for _, texts := range [][]string{{"(2, 3)", `"-e."`}, {"absent"}} {
		if err := r.Open().Search(t.Context(), r.Head(), texts, func(file, text string) { got = append(got, file+" "+text) }); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"a é.go (2, 3)", `sub/b "-e."`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
