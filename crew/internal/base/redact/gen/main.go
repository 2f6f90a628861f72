// Command gen turns the rules of the newest gitleaks release into ../gitleaks.toml.json
// and copies their licence. It is a module of its own, so that foreman carries no
// TOML parser.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/BurntSushi/toml"
)

const module = "github.com/zricethezav/gitleaks/v8"

type allowlist struct {
	Description string   `json:"-"`
	Condition   string   `json:"condition,omitempty"`
	RegexTarget string   `json:"regexTarget,omitempty"`
	Paths       []string `json:"paths,omitempty"`
	Regexes     []string `json:"regexes,omitempty"`
	Stopwords   []string `json:"stopwords,omitempty"`
}

type rule struct {
	ID          string      `json:"id"`
	Description string      `json:"-"`
	Regex       string      `json:"regex,omitempty"`
	Path        string      `json:"path,omitempty"`
	SecretGroup int         `json:"secretGroup,omitempty"`
	Entropy     float64     `json:"entropy,omitempty"`
	Keywords    []string    `json:"keywords,omitempty"`
	Allowlists  []allowlist `json:"allowlists,omitempty"`
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	download := exec.Command("go", "mod", "download", "-json", module+"@latest")
	download.Dir = os.TempDir()
	out, err := download.Output()
	if err != nil {
		return fmt.Errorf("download %s: %w\n%s", module, err, out)
	}
	var release struct{ Version, Dir string }
	if err := json.Unmarshal(out, &release); err != nil {
		return err
	}
	var config struct {
		Title, MinVersion string
		Allowlist         allowlist
		Rules             []rule
	}
	meta, err := toml.DecodeFile(filepath.Join(release.Dir, "config", "gitleaks.toml"), &config)
	if err != nil {
		return err
	}
	if keys := meta.Undecoded(); len(keys) > 0 {
		return fmt.Errorf("gitleaks %s uses keys that rules.go does not apply: %v", release.Version, keys)
	}

	// One value a line keeps the diff of a refresh readable.
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "\t")
	err = enc.Encode(struct {
		Source    string    `json:"source"`
		Allowlist allowlist `json:"allowlist"`
		Rules     []rule    `json:"rules"`
	}{module + " " + release.Version + ", under gitleaks.LICENSE", config.Allowlist, config.Rules})
	if err != nil {
		return err
	}
	licence, err := os.ReadFile(filepath.Join(release.Dir, "LICENSE"))
	if err != nil {
		return err
	}
	if err := os.WriteFile("../gitleaks.LICENSE", licence, 0o644); err != nil {
		return err
	}
	return os.WriteFile("../gitleaks.toml.json", data.Bytes(), 0o644)
}
