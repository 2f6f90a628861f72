package approval

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/tickets/config"
)

func TestAMoveOutOfAnImageIsShown(t *testing.T) {
	for leaves, want := range map[bool]int{false: 0, true: 1} {
		s := &Sheet{Survey: &site.Survey{}, leavesImage: leaves}
		if s.describePlace(config.Default()); len(s.Facts) != want || len(s.Warnings) != want {
			t.Errorf("leaving an image is %t, and the sheet has %v and %q", leaves, s.Facts, s.Warnings)
		}
	}
}
