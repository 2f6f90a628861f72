package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Every supervisor and every status call pays for what a package does before main, such as compiling a pattern.
func TestNoPackageWorksAtStartUp(t *testing.T) {
	t.Parallel()
	const mostAllocations = 100
	self := exec.Command(os.Args[0], "-test.list=^$")
	self.Env = []string{"GODEBUG=inittrace=1"}
	out, err := self.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	seen := 0
	for line := range strings.Lines(string(out)) {
		var name string
		var at, took float64
		var bytes, allocations int
		_, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes, %d allocs", &name, &at, &took, &bytes, &allocations)
		if err != nil || !strings.Contains(name, "/foreman/") || strings.Contains(name, "/testdata/") {
			continue
		}
		seen++
		if allocations > mostAllocations {
			t.Errorf("%s allocates %d times at start-up; put that work behind sync.OnceValue", name, allocations)
		}
	}
	if seen == 0 {
		t.Fatalf("the trace names none of foreman's packages:\n%s", out)
	}
}
