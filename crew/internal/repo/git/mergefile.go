package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Hunk is a stretch of a merged file. One that merged cleanly has only Clean.
type Hunk struct {
	Clean              string
	Conflict           bool
	Base, Ours, Theirs string
}

// MergeText merges two versions of a text, each of which ends its last line.
func (r *Repo) MergeText(ctx context.Context, base, ours, theirs string) ([]Hunk, error) {
	dir, err := os.MkdirTemp("", "foreman-merge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	size := 32 // longer than any run of marker characters in the text itself
	for all := base + ours + theirs; ; size *= 2 {
		if !strings.ContainsFunc("<|=>", func(c rune) bool { return strings.Contains(all, strings.Repeat(string(c), size)) }) {
			break
		}
	}
	args := []string{"merge-file", "--stdout", "--diff3", "--marker-size=" + strconv.Itoa(size)}
	for i, version := range []string{ours, base, theirs} {
		args = append(args, filepath.Join(dir, strconv.Itoa(i)))
		if err := os.WriteFile(args[len(args)-1], []byte(version), 0o600); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	_, err = r.Exec(ctx, Cmd{Args: args, Stdout: &out})
	if failed, ok := errors.AsType[*Error](err); err != nil && (!ok || failed.Code < 1 || failed.Code > 127) { // up to 127, it counts the conflicts
		return nil, err
	}
	return hunks(out.String(), size), nil
}

func hunks(merged string, markerSize int) (all []Hunk) {
	var h Hunk
	from, at := 0, 0
	for line := range strings.Lines(merged) {
		text := merged[from:at]
		at += len(line)
		if len(line) < markerSize || !strings.Contains("<|=>", line[:1]) || strings.Count(line[:markerSize], line[:1]) < markerSize {
			continue
		}
		switch from = at; line[0] {
		case '<':
			all = append(all, Hunk{Clean: text})
		case '|':
			h = Hunk{Conflict: true, Ours: text}
		case '=':
			h.Base = text
		default:
			h.Theirs = text
			all = append(all, h)
		}
	}
	return append(all, Hunk{Clean: merged[from:]})
}
