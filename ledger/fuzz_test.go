package ledger

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// FuzzJournal puts any bytes after the first lines of a sample. The journal is refused by name or it opens,
// the file stays as it is, and a reader that had seen those first lines agrees with a new one.
func FuzzJournal(f *testing.F) {
	const sum = `,"sum":"`
	var journals [][][]byte
	for _, store := range []string{"2/story", "1/steer_checks"} {
		paths, _ := filepath.Glob(filepath.Join(samples, store, "runs/*", journalName))
		if len(paths) == 0 {
			f.Fatalf("%s has no journal", store)
		}
		data, err := os.ReadFile(paths[0])
		if err != nil {
			f.Fatal(err)
		}
		lines := bytes.SplitAfter(data, []byte("\n"))
		for i, line := range lines {
			f.Add(uint(len(journals)), uint(i), line, true)
		}
		for _, damaged := range [][]byte{lines[1][:40], lines[2], []byte("\x00\x00\n"), []byte(`{"format":99}` + "\n")} {
			f.Add(uint(len(journals)), uint(1), damaged, false)
		}
		journals = append(journals, lines)
	}
	f.Fuzz(func(t *testing.T, sample, kept uint, rest []byte, mendSums bool) {
		lines := journals[sample%uint(len(journals))]
		data := bytes.Join(lines[:kept%uint(len(lines))], nil)
		following := newJournal(t.TempDir())
		check(t, os.WriteFile(following.file.Path, data, 0o600))
		_, _ = following.Read() // it may be empty
		for line := range bytes.Lines(rest) {
			if i := bytes.LastIndex(line, []byte(sum)); mendSums && i >= 0 { // or no changed line would get past its checksum
				line = fmt.Appendf(nil, "%s%s%08x\"}\n", line[:i], sum, crc32.ChecksumIEEE(line[:i]))
			}
			data = append(data, line...)
		}
		check(t, os.WriteFile(following.file.Path, data, 0o600))

		got, err := following.Read()
		want, wantErr := newJournal(following.dir).Read()
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("a reader that followed gets %+v, %v; a new one gets %+v, %v", got, err, want, wantErr)
		}
		if err != nil && !strings.Contains(err.Error(), following.file.Path) || err == nil && got.ID == "" {
			t.Errorf("got %+v, %v", got, err)
		}
		if !bytes.Equal(must(os.ReadFile(following.file.Path))(t), data) {
			t.Error("reading changed the file")
		}
	})
}
