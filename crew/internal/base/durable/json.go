package durable

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Load reads a record that Save wrote, and leaves v alone if there is none.
func Load[T any](path string, v *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged (%w): save any work in the worktrees beside it, then delete it", path, err)
	}
	return nil
}

// Save is WriteFile for a record in JSON.
func Save[T any](path string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}
