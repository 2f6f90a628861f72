package form

import (
	"errors"

	"gopkg.in/yaml.v3"
)

var errTooLarge = errors.New("with its YAML aliases expanded it is over the limit of 1 MiB; use fewer aliases, or shorter text")

// CheckSize refuses a document that would be larger than MaxFile if each alias were written
// out in full. It stops counting at that limit, so an alias that holds itself is refused too.
func CheckSize(root *yaml.Node) error {
	size, aliased := 0, false
	for todo := []*yaml.Node{root}; len(todo) > 0; {
		node := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if node.Alias != nil {
			node, aliased = node.Alias, true
		}
		if size += len(node.Value) + len(node.Content); aliased && size > MaxFile {
			return errTooLarge
		}
		todo = append(todo, node.Content...)
	}
	return nil
}
