package loop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets/job"
	"github.com/foreman/foreman/verify"
)

// Folder is where a loop's artifacts go: an absolute path with no link in it.
type Folder string

// locate returns the folder that dir names from the working directory cwd, with its links followed.
func locate(cwd, dir string) (Folder, error) {
	there, rest := filepath.Join(cwd, dir), ""
	if filepath.IsAbs(dir) {
		there = filepath.Clean(dir)
	} else if below, ok := strings.CutPrefix(dir+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		there = filepath.Join(home, below)
	}
	for _, err := os.Lstat(there); errors.Is(err, fs.ErrNotExist); _, err = os.Lstat(there) {
		there, rest = filepath.Dir(there), filepath.Join(filepath.Base(there), rest)
	}
	there, err := filepath.EvalSymlinks(there)
	if err != nil {
		return "", fmt.Errorf("%s cannot be used: %w", dir, err)
	}
	if info, err := os.Stat(there); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", there)
	}
	if there = filepath.Join(there, rest); slices.Contains(strings.Split(strings.ToLower(there), "/"), ".git") {
		return "", fmt.Errorf("%s leads to %s, among git's own files; give another folder", dir, there)
	}
	return Folder(there), nil
}

// open makes the folder if need be. Every write is through its root, so that no
// link made since the approval can lead one elsewhere.
func (f Folder) open() (*os.Root, error) {
	if now, err := locate("", string(f)); err != nil || now != f {
		return nil, cmp.Or(err, fmt.Errorf("%s now leads to %s", f, now))
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(string(f))
}

// earlierRounds returns the paths of the rounds that are in the folder already.
func (f Folder) earlierRounds() (paths []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if n, ok := strings.CutPrefix(strings.ToLower(e.Name()), "round-"); ok {
			if _, err := strconv.Atoi(n); err == nil {
				paths = append(paths, path.Join(string(f), e.Name()))
			}
		}
	}
	return paths, err
}

// clear moves earlier rounds into a subfolder, so that none is lost or taken for this loop's.
func (f Folder) clear(aside string) error {
	root, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	earlier, err := f.earlierRounds()
	for _, old := range earlier {
		err = errors.Join(err, root.MkdirAll(aside, 0o755), root.Rename(path.Base(old), path.Join(aside, path.Base(old))))
	}
	return err
}

// file is an artifact: its path beneath its round's folder, and its text.
type file struct{ name, text string }

// save writes the artifacts that differ from those already written.
func (in Input) save(all []round, written map[string]string) error {
	root, err := in.Folder.open()
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for i, r := range all {
		dir := fmt.Sprintf("round-%d", i+1)
		files, err := r.files(panel(in.Job))
		if err != nil {
			return err
		}
		for _, f := range files {
			name := path.Join(dir, f.name)
			if written[name] == f.text {
				continue
			}
			if err := errors.Join(
				root.MkdirAll(path.Join(dir, "builder"), 0o755), root.MkdirAll(path.Join(dir, "reviews", "reconsider"), 0o755),
			); err != nil {
				return err
			}
			if err := root.WriteFile(name, []byte(f.text), 0o644); err != nil {
				return err
			}
			written[name] = f.text
		}
	}
	return nil
}

// files returns the round's artifacts so far. The first hides the rest from git,
// and so from commits, reviews and the watch that is kept on the user's checkout.
func (r round) files(reviewers []job.Agent) ([]file, error) {
	files := []file{{".gitignore", "*\n"}}
	if work := r.Outcome(); work.Word != "" {
		files = append(files, file{"builder/handoff.md", strings.TrimSpace(work.Reply) + "\n"})
	}
	for _, who := range reviewers {
		var said []verify.Review
		for _, readings := range r.Readings() {
			if i := slices.IndexFunc(readings, func(r verify.Reading) bool { return r.Reader == safeName(who.Model) }); i >= 0 {
				said = append(said, readings[i].Review)
			}
		}
		if len(said) > 2 { // the first reading, and the latest reconsideration
			said = slices.Delete(said, 1, len(said)-1)
		}
		for i, review := range said {
			text, err := encode(struct {
				Summary  string           `yaml:"verification_summary"`
				Findings []verify.Finding `yaml:"findings"`
			}{review.Summary, review.Findings})
			if err != nil {
				return nil, err
			}
			folder := []string{"reviews/", "reviews/reconsider/"}[i]
			files = append(files, file{folder + strings.ReplaceAll(who.Model, "/", "-") + ".yaml", text})
		}
	}
	m, settled := r.merged()
	if !settled {
		return files, nil
	}
	text, err := encode(m)
	return append(files, file{"merged-findings.yaml", text}), err
}

// YAML returns the result as the loop prints it.
func (r Result) YAML() (string, error) { return encode(r) }

func encode[T any](value T) (string, error) {
	var b bytes.Buffer
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(value), enc.Close())
	return b.String(), err
}
