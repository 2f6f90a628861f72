package agent

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	agree[claudeEvent](t, Claude)
	agree[codexEvent](t, Codex)
	agree[geminiEvent](t, Gemini)
}

func agree[E any](t *testing.T, f Protocol) {
	t.Helper()
	lines := [][]byte{
		[]byte(`{"type":7,"content":"after a wrong type","message":[1]}`), []byte(`{"type":"a"} trailing`),
		[]byte("{\"type\":\"bad \xff byte\"}"), []byte(`{"type":"lone \ud800 half"}`), []byte("{\"type\":\"raw \x1b control\"}"),
		[]byte(`{"TYPE":"case","type":null}`), []byte(`{"unknown":` + strings.Repeat("[", maxQuick-20)),
	}
	recorded, _ := filepath.Glob(filepath.Join("testdata", string(f), "*.jsonl"))
	if len(recorded) == 0 {
		t.Fatalf("no streams of %s", f)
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
			text = mend(line)
		}
		_ = json.Unmarshal(text, &want)
		if decode(line, &got) != whole || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %.200s\ngot  %+v\nwant %+v, whole %t", f, line, got, want, whole)
		}
	}
}
