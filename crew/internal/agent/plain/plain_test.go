package plain

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/ledger"
)

func TestPlain(t *testing.T) {
	read := func(stdout io.Reader, exit int) adapter.Outcome {
		return adapter.Read(Adapter{}, stdout, adaptertest.Padded("% \x1b[31mit broke\x1b[0m\n", 1<<20), exit, nil, adaptertest.Now)
	}
	if out := read(strings.NewReader("DONE\n"), 0); out != (adapter.Outcome{Reply: "DONE\n", Usage: ledger.Usage{Calls: 1, UnknownTokens: 1, UnknownUSD: 1}}) {
		t.Errorf("success: %+v", out)
	}
	for _, exit := range []int{1, 2, 127, -1} {
		out := read(strings.NewReader("DONE"), exit)
		if out.Fault != ledger.Crashed || out.Reply != "" || !strings.HasSuffix(out.Detail, "x it broke") || len(out.Detail) > 2*adapter.MaxOutput {
			t.Errorf("exit %d: fault %q, reply %q, %d bytes of detail", exit, out.Fault, out.Reply, len(out.Detail))
		}
	}
	if out := read(strings.NewReader(" \n"), 0); out.Fault != ledger.EmptyReply {
		t.Errorf("silence: %q", out.Fault)
	}
	if out := read(io.MultiReader(strings.NewReader("DONE"), iotest.ErrReader(errors.New("disk"))), 0); out.Fault != ledger.Broken {
		t.Errorf("unreadable output: %q", out.Fault)
	}
}

func TestHugePlainReplyKeepsItsEnds(t *testing.T) {
	noise := strings.Repeat("noise\n", adapter.MaxReply/6+1)
	for i, tc := range []struct {
		stdout, opens, ends string
		partial             bool
	}{
		{"DONE\n" + noise + noise + noise, "DONE\nnoise\n", "]\n" + noise[:keptEnd/6*6], false},
		{noise + "PASS\n", "noise\n", "\nnoise\nPASS\n", false},
		{"PASS " + strings.Repeat("x", adapter.MaxReply), "PASS xx", "in the log]", false},
		{"PASS\n" + noise + "Fail\n" + noise, "PASS\n", "noise\n", true},
		{"PASS\n" + strings.Repeat("x", adapter.MaxReply-keptEnd-6) + "FAIL" + noise, "PASS\n", "noise\n", true}, // across two reads
		{noise + "it would not PASS" + strings.Repeat(" ", keptEnd-5) + "\n", "noise\n", "in the log]\n", true},
	} {
		out := adapter.Read(Adapter{}, strings.NewReader(tc.stdout), nil, 0, nil, adaptertest.Now)
		if !strings.HasPrefix(out.Reply, tc.opens) || !strings.HasSuffix(out.Reply, tc.ends) || len(out.Reply) > 3*keptEnd || out.Partial != tc.partial {
			t.Errorf("%d: fault %q, partial %t, %d bytes that end %q", i, out.Fault, out.Partial, len(out.Reply), out.Reply[max(len(out.Reply)-40, 0):])
		}
	}
}

func TestActivitiesAreBoundedText(t *testing.T) { adaptertest.CheckBounded(t, Adapter{}, "\x1b[2Ja%") }
