package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

// failure is why a turn did not end. Code is empty if the cause is not known.
type failure struct {
	Code ledger.Code `json:"code,omitempty"`
	Text string      `json:"text"`
}

func (f *failure) Error() string { return f.Text }

// loginNeeded is the only error code of the protocol that names a cause.
const loginNeeded = -32000

// failureOf reads an agent's error. Agents pass on their provider's words, with or without the HTTP status before them.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	e, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return &failure{Text: err.Error()}
	}
	var data struct{ Details string }
	_ = json.Unmarshal(e.Data, &data) // the data may be anything
	said := cmp.Or(data.Details, strings.TrimPrefix(e.Message, "Internal error: "))
	if e.Code == loginNeeded {
		return &failure{ledger.NoLogin, said}
	}
	first, _, _ := strings.Cut(said, " ")
	status, _ := strconv.Atoi(first)
	code := cmp.Or(adapter.ProviderFault(said), adapter.StatusFault(status))
	for _, sign := range signs {
		if code == "" && strings.Contains(strings.ToLower(said), sign.phrase) {
			code = sign.code
		}
	}
	return &failure{code, said}
}

// signs are words that name a fault where an agent has dropped the status.
var signs = []struct {
	phrase string
	code   ledger.Code
}{
	{"api key", ledger.NoLogin},
	{"api-key", ledger.NoLogin},
	{"unauthorized", ledger.NoLogin},
	{"rate limit", ledger.UsageLimit},
	{"connection error", ledger.Outage},
	{"cannot connect", ledger.Outage},
	{"unable to connect", ledger.Outage},
}
