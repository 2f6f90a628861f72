package isolate

import (
	"hash/fnv"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

// The ports come in blocks, below those that Linux and macOS hand out by themselves.
const firstPort, blockSize, blocks = 20000, 10, 1000

// Ports returns the first of ten ports that no other worktree in the registry has, in any repository.
// The registry is a folder of symlinks, each named for a block and leading to its worktree.
func Ports(registry, worktree string) int {
	taken, _ := os.ReadDir(registry)
	for _, e := range taken {
		if owner, _ := os.Readlink(filepath.Join(registry, e.Name())); owner == worktree {
			if port, err := strconv.Atoi(e.Name()); err == nil {
				return port
			}
		}
	}
	// Starting from a hash keeps apart most worktrees of other users, who have their own registry.
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(worktree))
	block := func(i int) int { return firstPort + (int(sum.Sum32()%blocks)+i)%blocks*blockSize }
	_ = os.MkdirAll(registry, 0o700)
	for i := range blocks {
		link := filepath.Join(registry, strconv.Itoa(block(i)))
		owner, err := os.Readlink(link)
		switch {
		case owner == worktree: // another process has just chosen for it
			return block(i)
		case err == nil && exists(filepath.Dir(owner)), !free(block(i)):
			continue
		case err == nil: // that repository's worktrees are gone
			_ = os.Remove(link)
		}
		if err := os.Symlink(worktree, link); !os.IsExist(err) { // on a full disk, unrecorded ports are better than none
			return block(i)
		}
	}
	return block(0)
}

func free(first int) bool {
	for port := first; port < first+blockSize; port++ {
		l, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err != nil {
			return false
		}
		_ = l.Close()
	}
	return true
}
