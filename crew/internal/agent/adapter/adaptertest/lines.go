package adaptertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

// Padded is a stream with n bytes in the place of its one %.
func Padded(stream string, n int64) io.Reader {
	before, after, _ := strings.Cut(stream, "%")
	return io.MultiReader(strings.NewReader(before), io.LimitReader(filler{}, n), strings.NewReader(after))
}

// CheckLongLine checks the fault of a stream that is padded to a size. Tabs in it are only indentation.
func CheckLongLine(t *testing.T, a adapter.Adapter, stream string, size int64, want ledger.Code) {
	t.Run(fmt.Sprint(size), func(t *testing.T) {
		t.Parallel()
		stdout := Padded(strings.ReplaceAll(stream, "\t", ""), size)
		if out := adapter.Read(a, stdout, Padded("%", 1<<20), 0, nil, Now); out.Fault != want {
			t.Errorf("fault %q (%.80s), want %q", out.Fault, out.Detail, want)
		}
	})
}

// CheckBounded takes a line that says a terminal code and "a", and then a long text in the place of its one %.
// The activity must be cut, and have no code.
func CheckBounded(t *testing.T, a adapter.Adapter, line string) {
	got := adapter.NewDecoder(a).Line([]byte(strings.Replace(line, "%", strings.Repeat("é", adapter.MaxText), 1)))
	if len(got) != 1 || !strings.HasPrefix(got[0].Text, "aé") || !strings.HasSuffix(got[0].Text, "é…") || len(got[0].Text) > adapter.MaxText {
		t.Errorf("%.40v", got)
	}
}

// CheckDecode checks that adapter.Decode reads events of type E as the standard library does.
func CheckDecode[E any](t *testing.T) {
	t.Helper()
	lines := [][]byte{
		[]byte(`{"type":7,"content":"after a wrong type","message":[1]}`), []byte(`{"type":"a"} trailing`),
		[]byte("{\"type\":\"bad \xff byte\"}"), []byte(`{"type":"lone \ud800 half"}`), []byte("{\"type\":\"raw \x1b control\"}"),
		[]byte(`{"TYPE":"case","type":null}`), []byte(`{"unknown":` + strings.Repeat("[", adapter.MaxFastLine-20)),
	}
	recorded, _ := filepath.Glob("testdata/*.jsonl")
	if len(recorded) == 0 {
		t.Fatal("no streams")
	}
	for _, path := range recorded {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(data) {
			lines = append(lines, line, line[:len(line)/2])
		}
	}
	for _, line := range lines {
		var got, want E
		whole, text := json.Valid(line), line
		if !whole {
			text = adapter.CloseJSON(line)
		}
		_ = json.Unmarshal(text, &want)
		if adapter.Decode(line, &got) != whole || !reflect.DeepEqual(got, want) {
			t.Errorf("%.200s\ngot  %+v\nwant %+v, whole %t", line, got, want, whole)
		}
	}
}

// WriteFile writes a file, and makes its folder.
func WriteFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}
