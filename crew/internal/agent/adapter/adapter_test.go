package adapter

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
)

func TestProviderFault(t *testing.T) {
	for message, want := range map[string]ledger.Code{
		"The model response was blocked due to safety settings.":                            ledger.Refused,
		"Invalid prompt: your prompt was flagged as potentially violating our usage policy": ledger.Refused,
		"stream disconnected before completion: unexpected status 401 Unauthorized":         ledger.NoLogin,
		`[API Error: {"error":{"code":400,"message":"API key not valid."}}]`:                ledger.NoLogin,
		`[API Error: {"error":{"code":503,"message":"Unavailable"}}]`:                       ledger.Outage,
		"unexpected status 404 Not Found: no such model":                                    ledger.BadModel,
		"something new, at http://127.0.0.1:401/v1":                                         "",
	} {
		if got := ProviderFault(message); got != want {
			t.Errorf("%s: %q, want %q", message, got, want)
		}
	}
}

func TestResetAfterADuration(t *testing.T) {
	now := time.Now()
	if got := ResetTime("Your quota will reset after 1h2m3s.", now).Sub(now); got != 3723*time.Second {
		t.Errorf("resets after %s", got)
	}
}

func TestCloseAnyCut(t *testing.T) {
	line := []byte(`{"a":"x\\\",}{","b":[1,{"c":null,"d":[]},"]"],"e":{"f":true},"g":12}`)
	for n := 1; n <= len(line); n++ {
		if closed := CloseJSON(line[:n]); !json.Valid(closed) {
			t.Errorf("%s gave %s", line[:n], closed)
		}
	}
}

func TestChainsAreAllowedByParts(t *testing.T) {
	got := Call{Allow: []string{"cd web && npm test | tail", `echo "a; rm b"`}}.AllowedCommands()
	if want := []string{"cd web && npm test | tail", `echo "a; rm b"`, "cd web", "npm test", "tail"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
