package pagesync

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/foreman/foreman/ledger"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func (d *desk) stat() os.FileInfo {
	info, err := os.Stat(d.path())
	d.check(err)
	return info
}

func (d *desk) wantWarning(err error, says string) {
	d.Helper()
	if w, ok := errors.AsType[*Warning](err); !ok || !strings.Contains(w.Error(), says) {
		d.Errorf("got %v, want a warning with %q", err, says)
	}
}

func (d *desk) wantNoLitter() {
	d.Helper()
	if files, _ := filepath.Glob(filepath.Join(d.checkout, ".foreman", "*")); len(files) != 2 {
		d.Errorf("files: %v", files)
	}
}

func TestNothingChangesWhenNothingChanged(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.check(Sync(d.store, nil))
	page, rows, err := Read(d.checkout)
	if files, _ := os.ReadDir(d.checkout); len(files) > 0 || page != "" || rows != nil || err != nil {
		t.Fatalf("with no run: %v, %q, %v, %v", files, page, rows, err)
	}
	seq := d.run().Seq
	d.save(d.sync() + "| id | status |\n| E1 | \x1b[2Jdone |\n")
	before := d.stat()
	d.sync()
	page, rows, err = Read(d.checkout)
	if after := d.stat(); !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) || d.run().Seq != seq {
		t.Error("the page or the journal was written")
	}
	if err != nil || len(rows) != 1 || rows[0].State != "DONE" || !strings.HasSuffix(page, "| E1 | done |\n") {
		t.Errorf("read %v, %v from %q", rows, err, page)
	}
}

func TestGitSeesOnlyTheConfig(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.sync()
	d.check(os.WriteFile(filepath.Join(d.checkout, ".foreman", "config.yaml"), nil, 0o600))
	repo := gittest.Empty(t).In(d.checkout)
	repo.Git("init", "-q")
	if out := repo.Git("status", "--porcelain", "-uall"); out != "?? .foreman/config.yaml" {
		t.Errorf("git sees %q", out)
	}
}

func TestWhatIsDeletedIsRebuilt(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	page := d.sync()
	for _, path := range []string{d.path(), filepath.Dir(d.path())} {
		d.check(os.RemoveAll(path))
		if d.sync() != page {
			t.Errorf("after deleting %s:\n%s", path, d.page())
		}
		d.wantNoLitter()
	}
	d.check(os.RemoveAll(d.checkout))
	d.wantWarning(Sync(d.store, d.journal), "no such file")
}

func TestALinkAndAModeAreKept(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const mine = "\uFEFFmy caf\xe9 notes\r\n"
	target := filepath.Join(d.checkout, "NOTES.md")
	d.check(errors.Join(Ensure(d.checkout), os.WriteFile(target, []byte(mine), 0o600), os.Chmod(target, 0o664), os.Symlink("../NOTES.md", d.path())))
	d.edit(d.sync()+mine, "T3 | PROPOSED", "T3 | CANCELLED")
	page := d.sync()
	if _, err := os.Readlink(d.path()); err != nil || d.stat().Mode() != 0o664 || !strings.HasPrefix(page, mine) || !strings.HasSuffix(page, mine) ||
		!strings.Contains(page, "you cancelled T3\r\n") {
		t.Errorf("link %v, mode %v, page %q", err, d.stat().Mode(), page)
	}
}

func TestAPageThatCannotBeUsedIsLeftAloneWithAWarning(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	page := d.sync()
	d.add(&ledger.RunNoted{Text: "news"})
	for _, c := range [][2]string{
		{page[:strings.Index(page, "| T2")], "line 1: this foreman:begin marker has no foreman:end"},
		{page + strings.Repeat("x", limit), "limit of 16 MiB"},
		{page + strings.Repeat("x", limit-len(page)), "limit of 16 MiB"},
	} {
		d.save(c[0])
		d.wantWarning(Sync(d.store, d.journal), c[1])
		if d.page() != c[0] || len(d.run().Decisions) != 1 {
			t.Errorf("%s: the page or the run changed", c[1])
		}
	}
	d.check(errors.Join(os.Remove(d.path()), os.Symlink("../.profile", d.path())))
	d.wantWarning(Sync(d.store, d.journal), "only to a .md file")
	d.check(errors.Join(os.Remove(d.path()), syscall.Mkfifo(d.path(), 0o600)))
	_, _, err := Read(d.checkout)
	d.wantWarning(err, "not a plain file")
}

func TestASaveAtTheLastInstantWins(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(d *desk, page string){
		"in place": (*desk).save,
		"rename": func(d *desk, page string) {
			d.check(errors.Join(os.WriteFile(d.path()+"~", []byte(page), 0o600), os.Rename(d.path()+"~", d.path())))
		},
		"create": (*desk).save,
	} {
		d := newDesk(t)
		saved := d.sync() + "my words"
		if name == "create" {
			d.check(os.Remove(d.path()))
		}
		f, err := lockPage(d.store.Dir(), d.path())
		d.check(err)
		old, err := readPage(d.path())
		d.check(err)
		f.beforeExchange = func() { save(d, saved) }
		if err := f.replace(old, []byte("a rewrite")); !errors.Is(err, errOvertaken) || d.page() != saved {
			t.Errorf("%s: %v, and the page is %q", name, err, d.page())
		}
		f.unlock()
		d.wantNoLitter()
	}
}

func TestAKillInTheMiddleOfARewriteLosesNoSave(t *testing.T) {
	t.Parallel()
	for _, steps := range [][]string{{}, {"exchange"}, {"save"}, {"save", "exchange"}, {"save", "exchange", "save"}} {
		d := newDesk(t)
		page := d.sync()
		f, err := lockPage(d.store.Dir(), d.path())
		d.check(err)
		old, err := readPage(d.path())
		d.check(errors.Join(err, f.prepare(old, []byte(page+"\n"))))
		f.unlock()
		var saves []string
		for _, step := range steps {
			if step == "exchange" {
				d.check(exchange(old.spare(), old.path))
			} else {
				saves = append(saves, fmt.Sprint(page, "save ", len(saves)))
				d.save(saves[len(saves)-1])
			}
		}
		if len(saves) == 2 {
			d.wantWarning(Sync(d.store, d.journal), "is kept as")
			kept, _ := filepath.Glob(d.path() + ".saved-*")
			if data, _ := os.ReadFile(kept[0]); string(data) != saves[0] {
				t.Errorf("kept %q", data)
			}
			d.check(os.Remove(kept[0]))
		}
		if got := d.sync(); len(saves) > 0 && got != saves[len(saves)-1] || !strings.HasPrefix(got, page) {
			t.Errorf("%v: the page is %q", steps, got)
		}
		d.wantNoLitter()
	}
}

func TestASlowSaveIsNotReadHalfWay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	t.Parallel()
	d := newDesk(t)
	saved := "above\n" + d.sync() + "below\n"
	d.add(&ledger.RunNoted{Text: "news"})
	w, err := os.Create(d.path())
	d.check(err)
	for _, part := range []string{saved[:3], saved[3 : len(saved)-3]} {
		_, err = w.WriteString(part)
		d.check(err)
		d.wantWarning(Sync(d.store, d.journal), "open for writing")
	}
	_, err = w.WriteString(saved[len(saved)-3:])
	d.check(errors.Join(err, w.Close()))
	if page := d.sync(); !strings.HasPrefix(page, "above\n") || !strings.HasSuffix(page, "below\n") || !strings.Contains(page, "news") || len(d.run().Decisions) != 1 {
		t.Error(page)
	}
}

func TestClientsAtOnceRecordAnEditOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.edit(d.sync(), "FAILED", "RETRY")
	var wg sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		wg.Go(func() {
			store := ledger.NewStore(d.store.Dir())
			errs[i] = Sync(store, store.Journal("r1"))
		})
	}
	wg.Wait()
	d.check(errors.Join(errs...))
	if notes := d.run().Decisions; len(notes) != 1 || !strings.Contains(d.page(), "| T1 | PENDING") {
		t.Errorf("notes: %v", notes)
	}
	d.wantNoLitter()
}
