package remote

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/runner"
)

// record is what the user's machine knows of one slot. Its JSON form is stored.
type record struct {
	Lease runner.Lease `json:"lease"`
	Place runner.Place `json:"place"`
	Run   string       `json:"run"`

	Box     Box    `json:"box,omitzero"`      // recorded before it is made, so that none is ever forgotten
	Blocked bool   `json:"blocked,omitempty"` // it waits for room to start
	Gone    string `json:"gone,omitempty"`    // why it is of no more use
	Files   files  `json:"files,omitzero"`
}

// files is what a box's checkout holds.
type files struct {
	Token   string       `json:"token,omitempty"` // the lease whose Reset finished last; empty during one
	State   runner.State `json:"state,omitzero"`
	Head    string       `json:"head,omitempty"`
	Carrier string       `json:"carrier,omitempty"` // a commit in the box that has the files of State
	Copied  []string     `json:"copied,omitempty"`
	CopySum string       `json:"copy_sum,omitempty"`
	Setup   string       `json:"setup,omitempty"`   // the digest of the setup that is in place
	Pending string       `json:"pending,omitempty"` // the same, of one that may be running
	Made    []string     `json:"made,omitempty"`
	Saved   string       `json:"saved,omitempty"` // the tree of the latest snapshot
}

func (p *Pool) slotFile(slot int, kind string) string {
	return filepath.Join(p.dir, strconv.Itoa(slot)+kind)
}

// record returns the zero record for a slot that has none. A file is replaced whole, so reading needs no lock.
func (p *Pool) record(slot int) (rec record, err error) {
	err = durable.Load(p.slotFile(slot, ".json"), &rec)
	return rec, err
}

// records returns them all, by slot.
func (p *Pool) records() (all []record, err error) {
	entries, _ := os.ReadDir(p.dir) // there is no folder before the first lease
	for _, e := range entries {
		if slot, notOne := strconv.Atoi(strings.TrimSuffix(e.Name(), ".json")); notOne == nil {
			rec, err := p.record(slot)
			if err != nil {
				return nil, err
			}
			if rec.Lease.Slot != 0 {
				all = append(all, rec)
			}
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(a.Lease.Slot, b.Lease.Slot) })
	return all, nil
}

func (p *Pool) save(rec record) error { return durable.Save(p.slotFile(rec.Lease.Slot, ".json"), rec) }

// locked runs f while no other process changes a record. Nothing slow happens under this lock.
func (p *Pool) locked(f func() error) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	held, err := lock.Take(context.Background(), filepath.Join(p.dir, "lock"))
	if err != nil {
		return err
	}
	defer held.Release()
	return f()
}
