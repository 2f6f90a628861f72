package intake

import (
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/github"
)

func TestOnlyHiddenCommentsAreLeftOut(t *testing.T) {
	for written, want := range map[string]string{
		"a <!-- b --> c":                     "a  c",
		"a <!-- b\nb --> c":                  "a  c",
		"<!-- a\n\nb\n-->\nc":                "\nc",
		"a\n\n<!-- never closed\n\nb":        "a\n\n",
		"<details>\n<!-- a -->\n</details>":  "<details>\n\n</details>",
		"> <!-- a\n> b -->\n\nc":             "> \n\nc",
		"- a <!-- b -->\n- <!-- c --> d":     "- a \n-  d",
		"`<!-- a -->` <!-- b -->":            "`<!-- a -->` ",
		"```html\n<!-- a -->\n```\n<!--b-->": "```html\n<!-- a -->\n```\n",
		"1 <!-- 2":                           "1 <!-- 2",
	} {
		if got := withoutComments(written); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}

func TestALongDiscussionKeepsItsEnd(t *testing.T) {
	issue := github.Issue{Title: "Totals\U000e0041\x1b[8m"}
	issue.Opening.Body = "One\r\n\r\nowner wrote on 2026-01-01:"
	for _, word := range []string{"a", "b", "c", "d"} {
		comment := issue.Opening
		comment.Body = strings.Repeat(word, maxComments/3)
		issue.Comments = append(issue.Comments, comment)
	}
	got := material(issue)
	for part, want := range map[string]bool{
		": Totals\n": true, "(2 earlier comments left out": true, "bbb": false, "ccc": true, "ddd": true, "\nowner wrote": false, "\r": false,
	} {
		if strings.Contains(got, part) != want {
			t.Errorf("has %q: %t", part, !want)
		}
	}
}

func TestAnImageIsNamedForItsFormat(t *testing.T) {
	const png, jpeg = "\x89PNG\r\n\x1a\n", "\xff\xd8\xff"
	for _, c := range []struct{ name, data, want string }{
		{"stdin", png, "stdin.png"},
		{"/tmp/Shot 1.PNG", png, "Shot 1.PNG"},
		{"a.jpg", jpeg, "a.jpg"},
		{"a.png", jpeg, "a.png.jpeg"},
		{"cars.log", "BMW", "cars.log"},
	} {
		if got := fileName(c.name, []byte(c.data)); got != c.want {
			t.Errorf("%s became %s, want %s", c.name, got, c.want)
		}
	}
}
