package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"strings"
	"sync"
)

// maxPeeled bounds the memory of a scheduler that lives for weeks.
const maxPeeled = 4096

// peeled remembers what git has said of object ids, which never change their
// meaning. Asking again would be a fifth of the processes that a ticket takes.
type peeled struct {
	mu  sync.Mutex
	ids map[peeling]string
}

// peeling is the question for the commit or tree that an id leads to. A submodule's
// objects are not its parent's, so the git directory is part of it.
type peeling struct{ gitDir, id, kind string }

func (r *Repo) recall(id, kind string) (string, bool) {
	r.peeled.mu.Lock()
	defer r.peeled.mu.Unlock()
	found, ok := r.peeled.ids[peeling{r.gitDir, id, kind}]
	return found, ok
}

// learn notes that rev leads to found, an object of that kind. Of a rev that is a name, and so can move, it keeps nothing.
func (r *Repo) learn(rev, kind, found string) {
	r.peeled.mu.Lock()
	defer r.peeled.mu.Unlock()
	if r.peeled.ids == nil || len(r.peeled.ids) >= maxPeeled {
		r.peeled.ids = map[peeling]string{}
	}
	r.peeled.ids[peeling{r.gitDir, found, kind}] = found
	if IsID(rev) && len(rev) == len(found) {
		r.peeled.ids[peeling{r.gitDir, rev, kind}] = found
	}
}

// IsID reports whether rev is a whole object id.
func IsID(rev string) bool {
	return (len(rev) == 2*sha1.Size || len(rev) == 2*sha256.Size) && strings.Trim(rev, "0123456789abcdef") == ""
}
