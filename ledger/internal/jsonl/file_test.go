package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func ignore(*Line[string]) error { return nil }

func put(f *File[string], event string) error {
	return f.Append(ignore, func() (time.Time, []string, error) { return time.Unix(0, 0).UTC(), []string{event}, nil })
}

func readAll(path string) (events []string, err error) {
	err = (&File[string]{Path: path}).Read(func(l *Line[string]) error {
		events = append(events, l.Events...)
		return nil
	})
	return events, err
}

func encoded(t *testing.T, events ...string) (data []byte) {
	t.Helper()
	for i, e := range events {
		line, err := encode(&Line[string]{Seq: i + 1, Events: []string{e}})
		if err != nil {
			t.Fatal(err)
		}
		data = append(data, line...)
	}
	return data
}

func save(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func scratch(t *testing.T) string { return filepath.Join(t.TempDir(), "journal.jsonl") }

func want(t *testing.T, path string, events ...string) {
	t.Helper()
	if got, err := readAll(path); err != nil || !slices.Equal(got, events) {
		t.Fatalf("read %.200q, %v; want %.200q", got, err, events)
	}
}

func TestMissingFileIsEmptyAndStaysMissing(t *testing.T) {
	path := scratch(t)
	want(t, path)
	if _, err := os.Stat(path); err == nil {
		t.Error("reading made the file")
	}
}

func TestTornLastLineIsDroppedAndOverwritten(t *testing.T) {
	t.Parallel()
	good, whole := encoded(t, "a"), encoded(t, "a", strings.Repeat("b", 20))
	path := scratch(t)
	for cut := len(good); cut < len(whole); cut++ {
		want(t, save(t, path, whole[:cut]), "a")
	}
	holed := slices.Clone(whole)
	clear(holed[len(good) : len(good)+30])
	for _, torn := range [][]byte{whole[:len(whole)-1], holed, slices.Concat(whole[:len(good)+20], []byte("\n")), slices.Concat(good, make([]byte, 4096))} {
		want(t, save(t, path, torn), "a")
		if err := put(&File[string]{Path: path}, "c"); err != nil {
			t.Fatal(err)
		}
		want(t, path, "a", "c")
		if data, _ := os.ReadFile(path); bytes.Count(data, []byte("\n")) != 2 || !bytes.HasSuffix(data, []byte("}\n")) {
			t.Errorf("the tear is still there: %q", data)
		}
	}
}

func TestAnyChangedByteIsAnError(t *testing.T) {
	t.Parallel()
	whole, path := encoded(t, "a", "b", "c"), scratch(t)
	// A change to the last line's own ending looks like a tear.
	for i := range len(whole) - sumLength {
		data := slices.Clone(whole)
		data[i] ^= 1
		if got, err := readAll(save(t, path, data)); err == nil {
			t.Fatalf("byte %d: read %q from %q", i, got, data)
		}
	}
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	line := bytes.SplitAfter(encoded(t, "a", "b", "c"), []byte("\n"))
	newer := []byte(`{"format":3,"seq":"two","events":{}}` + "\n")
	newerSummed := []byte(`{"format":3,"seq":2,"events":["b"]`)
	for name, c := range map[string]struct {
		lines [][]byte
		says  string
	}{
		"garbage":        {[][]byte{line[0], []byte("{oops\n"), line[2]}, "damaged at line 2"},
		"only garbage":   {[][]byte{[]byte("oops\n")}, "damaged at line 1"},
		"zeros":          {[][]byte{line[0], {0, 0, '\n'}, line[2]}, "damaged at line 2"},
		"empty line":     {[][]byte{line[0], {'\n'}, line[1]}, "damaged at line 2"},
		"missing line":   {[][]byte{line[0], line[2]}, "line 2: it is numbered 3"},
		"repeated line":  {[][]byte{line[0], line[0]}, "line 2: it is numbered 1"},
		"newer, last":    {[][]byte{line[0], newer}, "format 3; this one reads up to 2); upgrade foreman"},
		"newer, similar": {[][]byte{line[0], appendSum(newerSummed, newerSummed), line[2]}, "upgrade foreman"},
	} {
		data := slices.Concat(c.lines...)
		path := save(t, scratch(t), data)
		_, readErr := readAll(path)
		for _, err := range []error{readErr, put(&File[string]{Path: path}, "d")} {
			if err == nil || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), path) ||
				errors.Is(err, ErrNewer) != strings.HasPrefix(name, "newer") {
				t.Errorf("%s: got %v, want %q", name, err, c.says)
			}
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestFileCutShortUnderAReader(t *testing.T) {
	f := &File[string]{Path: save(t, scratch(t), encoded(t, "a", "b"))}
	if err := f.Read(ignore); err != nil {
		t.Fatal(err)
	}
	save(t, f.Path, encoded(t, "a"))
	if err := f.Read(ignore); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}

func TestLinesOfAnyLengthComeInOrder(t *testing.T) {
	t.Parallel()
	var events []string
	for i := range 3000 {
		n := i % 700
		if i%1000 == 500 {
			n = 3 * batchBytes
		}
		events = append(events, fmt.Sprint(i, strings.Repeat("x", n)))
	}
	data := append(encoded(t, events...), strings.Repeat("y", 2*batchBytes)...)
	want(t, save(t, scratch(t), data), events...)
}
