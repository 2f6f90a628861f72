package project

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
)

// Image returns the image that the project's devcontainer.json names, or nothing if it builds its own or there is none.
func Image(root string) string {
	for _, name := range []string{".devcontainer/devcontainer.json", ".devcontainer.json"} {
		var file struct{ Image string }
		data, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			data, err = hujson.Standardize(append(bytes.TrimPrefix(data, []byte("\ufeff")), '\n'))
		}
		// It is handed to another program, which must not take it for a flag.
		if err == nil && json.Unmarshal(data, &file) == nil && !strings.HasPrefix(file.Image, "-") && !strings.ContainsAny(file.Image, "$ \t\r\n\x00") {
			return file.Image
		}
	}
	return ""
}
