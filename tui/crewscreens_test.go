package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/tui/internal/theme"
)

func TestGoldenScreensOfABigRun(t *testing.T) {
	t.Parallel()
	s := newBigRun(t)
	var all strings.Builder
	for _, size := range bigSizes {
		for _, scene := range []string{"board", "crew", "return", "fan-out"} {
			st := s.open(theme.New(theme.TrueColor, true), size[0], size[1])
			switch scene {
			case "crew":
				st.keys("0")
			case "return":
				st.table.Select("docs-exit-codes")
				st.catchUpSince(opened.Add(15 * time.Minute))
			case "fan-out":
				st.open(&fanout{sheet: s.bigSheet()})
			}
			st.feed(struct{}{})
			fmt.Fprintf(&all, "== %s at %dx%d\n%s\n", scene, size[0], size[1], st.screen())
		}
	}
	golden(t, "testdata/big.golden", all.String())
}
