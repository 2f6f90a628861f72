package modelserver

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The dummy keys in a Machine's environment.
const (
	ClaudeKey = "dummy-claude-key"
	CodexKey  = "dummy-codex-key"
	GeminiKey = "dummy-gemini-key"
)

var systemDirs = []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}

// Machine is a scratch home, and an environment with nothing of this process's in it.
type Machine struct {
	Root string // holds the rest, and has room for a test's repositories
	Home string
	Bin  string // first on PATH: the pinned CLIs, node and go
	Env  []string

	t      testing.TB
	server *Server
}

// NewMachine returns a machine on which the named CLIs, or with no names all
// three, are installed and talk to the server. They come from the node_modules
// folder named by $FOREMAN_TEST_CLIS; without it the test fails.
func NewMachine(t testing.TB, server *Server, agents ...string) *Machine {
	t.Helper()
	modules := os.Getenv("FOREMAN_TEST_CLIS")
	if !filepath.IsAbs(modules) {
		t.Fatal("set FOREMAN_TEST_CLIS to the absolute path of a node_modules folder that holds the pinned agent CLIs")
	}
	m := &Machine{t: t, server: server}
	// Claude's sandbox puts sockets under TMPDIR, and t.TempDir is too long a path for those.
	root, err := os.MkdirTemp("/tmp", "fm") //nolint:usetesting // see above
	m.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	m.Root, err = filepath.EvalSymlinks(root)
	m.must(err)
	m.Home, m.Bin = filepath.Join(m.Root, "home"), filepath.Join(m.Root, "bin")
	tmp := filepath.Join(m.Root, "tmp")
	for _, dir := range []string{m.Home, m.Bin, tmp} {
		m.must(os.Mkdir(dir, 0o700))
	}

	for _, name := range []string{"claude", "codex", "gemini"} {
		if len(agents) == 0 || slices.Contains(agents, name) {
			m.link(filepath.Join(modules, ".bin", name))
			continue
		}
		for _, dir := range systemDirs {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				t.Fatalf("%s holds a %s that is not the pinned copy, and the test would find it", dir, name)
			}
		}
	}
	for _, name := range []string{"node", "go"} {
		m.link(name)
	}

	m.Env = []string{
		"HOME=" + m.Home, "TMPDIR=" + tmp, "PATH=" + m.Bin + ":" + strings.Join(systemDirs, ":"),
		"LANG=C.UTF-8", "SHELL=/bin/bash", "GOPROXY=off", "GOTOOLCHAIN=local", "GIT_CONFIG_NOSYSTEM=1",
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + ClaudeKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"OPENAI_API_KEY=" + CodexKey,
		"GOOGLE_GEMINI_BASE_URL=" + server.URL, "GEMINI_API_KEY=" + GeminiKey,
	}
	m.Write(".gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n")
	m.Write(".gemini/settings.json",
		`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
	m.CodexConfig("")
	return m
}

const codexQuiet = "check_for_update_on_startup = false\nanalytics.enabled = false\n"

// CodexConfig writes Codex's config.toml, with more lines after its top-level keys.
func (m *Machine) CodexConfig(more string) {
	m.Write(".codex/config.toml", codexQuiet+"model_provider = \"scripted\"\n"+more+`
[model_providers.scripted]
name = "scripted"
base_url = "`+m.server.URL+`/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`)
}

// LoginChatGPT gives Codex a dummy subscription, of whose weekly limit a percentage is used.
func (m *Machine) LoginChatGPT(used int) {
	m.server.mu.Lock()
	m.server.weekly = used
	m.server.mu.Unlock()
	claims := encode(object{
		"email": "test@example.com", "exp": time.Now().Add(24 * time.Hour).Unix(),
		"https://api.openai.com/auth": object{"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy", "chatgpt_user_id": "dummy"},
	})
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	m.Write(".codex/auth.json", encode(object{
		"auth_mode": "chatgpt", "last_refresh": time.Now().UTC().Format(time.RFC3339),
		"tokens": object{"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"},
	}))
	m.Write(".codex/config.toml", codexQuiet+"features.enable_request_compression = false\n"+
		"chatgpt_base_url = \""+m.server.URL+"/backend-api\"\nopenai_base_url = \""+m.server.URL+"/v1\"\n")
}

// Unset takes variables out of the environment.
func (m *Machine) Unset(names ...string) {
	m.Env = slices.DeleteFunc(m.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Write makes a file and its folders. A relative path is under Home.
func (m *Machine) Write(path, content string) {
	m.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.Home, path)
	}
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(content), 0o600))
}

// Sh runs a shell command in dir with the machine's environment, and returns its output.
func (m *Machine) Sh(dir, script string) string {
	m.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, m.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// link puts a program into Bin.
func (m *Machine) link(program string) {
	m.t.Helper()
	path, err := exec.LookPath(program)
	m.must(err)
	m.must(os.Symlink(path, filepath.Join(m.Bin, filepath.Base(program))))
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}
