// Package refuse makes the errors with which a request is turned down, as
// opposed to those with which it fails.
package refuse

import (
	"errors"
	"fmt"
)

// The kinds of refusal, for errors.Is.
var (
	ErrInput = errors.New("bad input")
	ErrGuard = errors.New("refused")
	ErrBusy  = errors.New("the run is in the middle of a change; try again in a moment")

	// ErrChanged ends a Guard that starts with what has changed, as in "T1 has %w".
	ErrChanged = errors.New("changed since it was shown, so nothing was done; look again, then decide")
)

type refusal struct{ kind, cause error }

func (r *refusal) Error() string   { return r.cause.Error() }
func (r *refusal) Unwrap() []error { return []error{r.kind, r.cause} }

// Input turns down a request that makes no sense, or lacks an approval.
func Input(format string, args ...any) error {
	return &refusal{ErrInput, fmt.Errorf(format, args...)}
}

// AsInput marks an error, if there is one, as the fault of the input.
func AsInput(err error) error {
	if err == nil {
		return nil
	}
	return &refusal{ErrInput, err}
}

// Guard turns down a sensible request that would break a promise.
func Guard(format string, args ...any) error {
	return &refusal{ErrGuard, fmt.Errorf(format, args...)}
}
