package main

import (
	"fmt"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

type scheme struct {
	text, ground, frame string
	basic               [16]string
}

var (
	darkScheme = scheme{"#d8dee9", "#171a21", "#343b49", [16]string{
		"#272c37", "#f07178", "#6fd08c", "#e5b95c", "#6ca6ff", "#cf93f5", "#62cdd6", "#c5ccd8",
		"#667085", "#ff9090", "#8fe3a6", "#f5d283", "#8cc2ff", "#e0b3ff", "#8ae5ec", "#ffffff",
	}}
	lightScheme = scheme{"#1f2430", "#ffffff", "#cfd5de", [16]string{
		"#1f2430", "#c4262e", "#17753a", "#8f5f00", "#0b62c9", "#7a35c2", "#076b73", "#b8bfca",
		"#5a6372", "#e0434b", "#23984f", "#b07a0a", "#2f80e4", "#9858dc", "#12909a", "#ffffff",
	}}
)

// pen is how a cell is drawn.
type pen struct {
	text, ground                 string
	bold, dim, italic, underline bool
}

type cell struct {
	x, y, width int
	glyph       string
	pen
}

type screen struct {
	columns, rows int
	cells         []cell
}

// read lays a capture out in cells, with reverse video resolved into colours.
func read(capture string, colours *scheme) screen {
	lines := strings.Split(strings.TrimSuffix(capture, "\n"), "\n")
	s := screen{rows: len(lines)}
	for _, line := range lines {
		s.columns = max(s.columns, ansi.StringWidth(line))
	}
	terminal := vt.NewEmulator(s.columns+1, s.rows)
	_, _ = terminal.WriteString(strings.Join(lines, "\r\n"))
	for y := range s.rows {
		for x := range s.columns {
			if c := terminal.CellAt(x, y); c.Width > 0 { // else it is the right half of a wide character
				s.cells = append(s.cells, cell{x, y, c.Width, c.Content, colours.pen(c.Style)})
			}
		}
	}
	return s
}

func (s *scheme) pen(style uv.Style) pen {
	p := pen{
		text: s.hex(style.Fg, s.text), ground: s.hex(style.Bg, s.ground), underline: style.Underline != uv.UnderlineNone,
		bold: style.Attrs&uv.AttrBold != 0, dim: style.Attrs&uv.AttrFaint != 0, italic: style.Attrs&uv.AttrItalic != 0,
	}
	if style.Attrs&uv.AttrReverse != 0 {
		p.text, p.ground = p.ground, p.text
	}
	return p
}

func (s *scheme) hex(c color.Color, otherwise string) string {
	switch c := c.(type) {
	case nil:
		return otherwise
	case ansi.BasicColor:
		return s.basic[c]
	case ansi.IndexedColor:
		if int(c) < len(s.basic) {
			return s.basic[c]
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
