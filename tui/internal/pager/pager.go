// Package pager scrolls and searches lines that are already painted.
package pager

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/tui/internal/theme"
)

// Page is what a Pager shows. It never changes once made.
type Page struct {
	Head    []string // stays at the top
	Lines   []string
	Dropped int // lines that a stream has lost from its start, so that the reader's place can stay put
}

// Pager is a page and the reader's place in it.
type Pager struct {
	page          Page
	width, height int
	top, left     int
	stream        bool // it follows the end whenever the reader is there
	following     bool
	query         *regexp.Regexp
	hit           int
}

// Reset empties the pager for another subject.
func (p *Pager) Reset(stream bool) {
	*p = Pager{width: p.width, height: p.height, stream: stream, following: stream}
}

// Set shows a newer page of the same subject.
func (p *Pager) Set(page Page) {
	lost := page.Dropped - p.page.Dropped
	p.page, p.top, p.hit = page, p.top-lost, p.hit-lost
	p.settle()
}

// SetSize sets the cells that Lines fills.
func (p *Pager) SetSize(width, height int) { p.width, p.height = width, height; p.settle() }

func (p *Pager) rows() int { return max(p.height-len(p.page.Head), 1) }
func (p *Pager) last() int { return max(len(p.page.Lines)-p.rows(), 0) }

func (p *Pager) settle() {
	p.top = min(max(p.top, 0), p.last())
	if p.following {
		p.top = p.last()
	}
}

// Move scrolls n lines down, or up if n is negative.
func (p *Pager) Move(n int) {
	p.top += n
	p.following = p.stream && p.top >= p.last()
	p.settle()
}

// Page scrolls n screens.
func (p *Pager) Page(n int) { p.Move(n * max(p.rows()-1, 1)) }

// HalfPage scrolls n half screens.
func (p *Pager) HalfPage(n int) { p.Move(n * max(p.rows()/2, 1)) }

// Top goes to the first line.
func (p *Pager) Top() { p.Move(-p.top) }

// Bottom goes to the last line.
func (p *Pager) Bottom() { p.Move(len(p.page.Lines)) }

// Pan scrolls n columns to the right, as far as the longest line on screen needs.
func (p *Pager) Pan(n int) {
	widest := 0
	for _, line := range p.visible() {
		widest = max(widest, theme.Width(line))
	}
	p.left = max(min(p.left+n, widest-p.width), 0)
}

// First returns the index of the first line on screen.
func (p *Pager) First() int { return p.top }

// Reveal scrolls as little as shows the lines from one index up to another.
func (p *Pager) Reveal(from, to int) { p.Move(min(max(p.top, to-p.rows()), from) - p.top) }

func (p *Pager) visible() []string {
	return p.page.Lines[p.top:min(p.top+p.rows(), len(p.page.Lines))]
}

// Search goes to the first line from the top of the screen on that holds query.
// Case counts only if query has a capital; an empty query ends the search.
func (p *Pager) Search(query string) bool {
	p.query = nil
	if query == "" {
		return false
	}
	pattern := regexp.QuoteMeta(query)
	if query == strings.ToLower(query) {
		pattern = "(?i)" + pattern
	}
	p.query, _ = regexp.Compile(pattern) // only invalid UTF-8 fails, and no line holds that
	p.hit = p.top - 1
	return p.NextMatch(1)
}

// NextMatch goes to the next match, or the previous one if dir is negative, round the ends.
func (p *Pager) NextMatch(dir int) bool {
	n := len(p.page.Lines)
	for step := 1; step <= n && p.query != nil; step++ {
		if i := ((p.hit+step*dir)%n + n) % n; p.query.MatchString(ansi.Strip(p.page.Lines[i])) {
			p.hit = i
			p.Reveal(max(i-2, 0), i+3)
			return true
		}
	}
	return false
}

// Lines draws what is on screen. The lines may be fewer than the height, and wider than the width.
func (p *Pager) Lines(t *theme.Theme) []string {
	out := append(make([]string, 0, p.height), p.page.Head...)
	for i, line := range p.visible() {
		if p.query != nil {
			line = p.mark(t, line, p.top+i == p.hit)
		}
		if p.left > 0 {
			line = ansi.TruncateLeft(line, p.left, "")
		}
		out = append(out, line)
	}
	return out
}

func (p *Pager) mark(t *theme.Theme, line string, current bool) string {
	plain := ansi.Strip(line)
	if !p.query.MatchString(plain) {
		return line
	}
	role := theme.Text
	if current {
		role = theme.Needs
	}
	return p.query.ReplaceAllStringFunc(plain, func(s string) string { return t.PaintOn(role, theme.Match, s) })
}

// Below returns how many lines there are beyond the bottom of the screen.
func (p *Pager) Below() int { return p.last() - p.top }

// Status says where the reader is, or nothing if the whole page is on screen.
func (p *Pager) Status() string {
	switch {
	case p.last() == 0:
		return ""
	case p.Below() == 0:
		return "end"
	}
	return fmt.Sprintf("↓ %d more", p.Below())
}
