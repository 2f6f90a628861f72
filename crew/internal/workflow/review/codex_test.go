package review

import (
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestAnAccountThatPaysByKeyIsNeverShortOfAllowance(t *testing.T) {
	if skip, err := Short(t.Context(), nil, ledger.Agent{Name: Codex, Billing: ledger.APIKey}); skip != nil || err != nil {
		t.Errorf("got %+v, %v", skip, err)
	}
}
