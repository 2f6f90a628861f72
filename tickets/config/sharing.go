package config

import (
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/internal/form"
)

// Widening says what happens when a ticket needs a path outside its write set. Empty means WidenAsk.
type Widening string

// The widening policies.
const (
	WidenAsk   Widening = "ask"   // the ticket waits for the user
	WidenAuto  Widening = "auto"  // it takes paths that nobody holds
	WidenNever Widening = "never" // a change outside the write set is a failure like any other
)

var widenings = []Widening{WidenAsk, WidenAuto, WidenNever}

// Generator is a command that remakes files, which are therefore never merged.
type Generator struct {
	Files   tickets.WriteSet `json:"files"`
	Command string           `json:"command"`
}

func patterns(v form.Value) tickets.WriteSet {
	w, err := tickets.ParseWriteSet(v.Texts()...)
	if err != nil {
		v.Fail("%v", err)
	}
	return w
}

func generators(v form.Value) (all []Generator) {
	for pattern, command := range v.Pairs() {
		files, err := tickets.ParseWriteSet(pattern)
		switch commands := command.Commands(); {
		case err != nil:
			command.Fail("%v", err)
		case len(files) == 0 || len(commands) != 1:
			command.Fail("write a file and the one command that remakes it, as in go.sum: go mod tidy")
		default:
			all = append(all, Generator{files, commands[0]})
		}
	}
	return all
}
