package refuse

import (
	"errors"

	"github.com/foreman/foreman/ledger"
)

type advised struct{ why ledger.Reason }

func (a advised) Error() string { return a.why.Text }

// WithNext turns down a request, and says what the user can do instead. kind is ErrInput or ErrGuard.
func WithNext(kind error, cause string, next ...ledger.Action) error {
	return &refusal{kind, advised{ledger.NewReason("", cause, next...)}}
}

// Reason returns an error as a cause, with the next actions that WithNext gave it.
func Reason(err error) ledger.Reason {
	if a, ok := errors.AsType[advised](err); ok {
		return a.why
	}
	return ledger.Reason{Text: err.Error()}
}
