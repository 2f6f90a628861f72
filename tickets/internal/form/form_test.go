package form

import (
	"strings"
	"testing"
)

func TestFaultsThatAreNotShownAreCounted(t *testing.T) {
	for n, want := range map[int]string{
		20:  "a.md:20: wrong",
		21:  "a.md:20: wrong\nand 1 more fault; mend these to see the rest",
		500: "a.md:20: wrong\nand 480 more faults; mend these to see the rest",
	} {
		faults := Faults{Name: "a.md"}
		for i := range n {
			faults.Add(i+1, "wrong")
		}
		if got := faults.Err().Error(); !strings.HasSuffix(got, want) {
			t.Errorf("%d faults read:\n%s", n, got)
		}
	}
}
