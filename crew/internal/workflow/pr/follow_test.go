package pr

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/verify/gate"
)

func TestRemarksOfOneNumberAreToldApart(t *testing.T) {
	keys := map[string]bool{}
	for _, r := range []github.Remark{{Event: gate.Event{ID: 7}}, {Event: gate.Event{ID: 7}, Thread: 3}, {Event: gate.Event{ID: 7, State: "COMMENTED"}}} {
		keys[remarkKey(r)] = true
	}
	if len(keys) != 3 {
		t.Errorf("three remarks have the keys %v", keys)
	}
}

func TestAReviewerWhoQuotesAReplyIsHeard(t *testing.T) {
	const mark = replyMark + " r1 remark 7 -->"
	if !isReply("foreman changed nothing for this.\n\n" + mark) {
		t.Error("foreman's own reply was not recognised")
	}
	if isReply("> foreman changed nothing for this.\n> \n> " + mark + "\n\nPlease change it.") {
		t.Error("a quotation was taken for foreman's own reply")
	}
}
