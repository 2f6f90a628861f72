package main

import (
	"fmt"
	"time"
)

// figure is one line of the table. Its target is a ratio, so that it means the same on a faster or a slower machine.
type figure struct {
	what     string
	measured amount
	against  string // what the baseline is
	baseline amount
	target   float64 // the highest ratio of measured to baseline that holds
	note     string  // what else was seen
	spoiled  bool    // the note tells of something that misses the target whatever the ratio
}

// amount is a number, and the format that prints it with its unit.
type amount struct {
	value  float64
	format string
}

func (a amount) String() string { return fmt.Sprintf(a.format, a.value) }

func ms(d time.Duration) amount      { return amount{d.Seconds() * 1000, "%.0f ms"} }
func seconds(d time.Duration) amount { return amount{d.Seconds(), "%.1f s"} }
func ofCore(percent float64) amount  { return amount{percent, "%.2f%%"} }
func size(megabytes float64) amount  { return amount{megabytes, "%.1f MB"} }

const heading = "| What | Measured | Baseline | Ratio | Target | Holds |"

func (f figure) ratio() float64 { return f.measured.value / f.baseline.value }

// cells returns the figure as the cells under heading.
func (f figure) cells() string {
	holds, note := "yes", ""
	if f.spoiled || f.ratio() > f.target {
		holds = "**no**"
	}
	if f.note != "" {
		note = "; " + f.note
	}
	return fmt.Sprintf("| %s | %s%s | %s: %s | %.3g | %g | %s |", f.what, f.measured, note, f.against, f.baseline, f.ratio(), f.target, holds)
}
