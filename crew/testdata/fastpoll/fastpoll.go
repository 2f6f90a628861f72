// Package fastpoll makes foreman pr --gate poll GitHub every 50 ms, in any test binary that imports it.
// Tests with real processes need that, and the program has no setting for it.
// It lies under crew so that it may import crew's internal packages.
package fastpoll

import (
	"time"

	"github.com/foreman/foreman/crew/internal/workflow/pr"
)

func init() { pr.PollInterval = 50 * time.Millisecond }
