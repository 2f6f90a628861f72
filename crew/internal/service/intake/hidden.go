package intake

import (
	"regexp"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var htmlComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?(-->|$)`) })

// withoutComments drops the HTML comments that a page would hide. One in a code block or a code span is shown, and stays.
func withoutComments(markdown string) string {
	source := []byte(markdown)
	var shown []byte
	done := 0
	strip := func(start, stop int) {
		shown = append(append(shown, source[done:start]...), htmlComment().ReplaceAll(source[start:stop], nil)...)
		done = stop
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.RawHTML:
			strip(n.Segments.At(0).Start, n.Segments.At(n.Segments.Len()-1).Stop)
		case *ast.HTMLBlock:
			lines := n.Lines()
			strip(lines.At(0).Start, max(lines.At(lines.Len()-1).Stop, n.ClosureLine.Stop))
		}
		return ast.WalkContinue, nil
	}) // the walker returns no error
	return string(append(shown, source[done:]...))
}
