package modelserver

import (
	"os"
	"path/filepath"
)

// InstallOpencode adds the pinned opencode, whose default model is Claude Sonnet.
func (m *Machine) InstallOpencode() {
	m.link(filepath.Join(os.Getenv("FOREMAN_TEST_CLIS"), ".bin", "opencode"))
	m.Env = append(m.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true", "npm_config_registry="+m.server.URL)
	m.Write(".config/opencode/opencode.json", encode(object{
		"model": "anthropic/claude-sonnet-4-5", "agent": object{"title": object{"disable": true}},
		"provider": object{"anthropic": object{"options": object{"baseURL": m.server.URL + "/v1"}}},
	}))
}

// InstallQwen adds the pinned Qwen Code, whose default model is a Qwen that is served over the Messages API.
func (m *Machine) InstallQwen() {
	m.link(filepath.Join(os.Getenv("FOREMAN_TEST_CLIS"), ".bin", "qwen"))
	m.Write(".qwen/settings.json", encode(object{
		"model": object{"name": "qwen3-coder-plus"}, "security": object{"auth": object{"selectedType": "anthropic"}},
		"privacy": object{"usageStatisticsEnabled": false}, "general": object{"enableAutoUpdate": false},
	}))
}

// messagesDialect is what a CLI that speaks the Messages API calls its tools and their path.
type messagesDialect struct{ run, write, read, path string }

var messagesTools = map[string]messagesDialect{
	"claude":   {"Bash", "Write", "Read", "file_path"},
	"opencode": {"bash", "write", "read", "filePath"},
	"qwen":     {"run_shell_command", "write_file", "read_file", "file_path"},
}

// messagesAgent tells those CLIs apart by their tool for reading.
func messagesAgent(r Request) string {
	for name, tools := range messagesTools {
		if r.Offers(tools.read) {
			return name
		}
	}
	return "claude"
}
