package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestATokenThatMayNotAskForPermissionsAsksTheReview(t *testing.T) {
	for answer, want := range map[string]struct{ may, limited bool }{
		`{"data":{"node":{"authorCanPushToRepository":true}}}`:   {may: true},
		`{"data":{"node":{"authorCanPushToRepository":false}}}`:  {},
		`{"data":{"node":null},"errors":[{"type":"FORBIDDEN"}]}`: {},
		`{"errors":[{"type":"RATE_LIMITED"}]}`:                   {limited: true},
	} {
		hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/api/v3/repos/acme/shop":
				fmt.Fprint(w, "{}")
			case "/api/graphql":
				fmt.Fprint(w, answer)
			default:
				http.Error(w, `{"message":"Must have push access to view collaborator permission."}`, http.StatusForbidden)
			}
		}))
		defer hub.Close()
		c, err := Connect(t.Context(), []string{"GITHUB_API_URL=" + hub.URL + "/api/v3", "GH_REPO=acme/shop", "GH_TOKEN=secret"})
		if err != nil {
			t.Fatal(err)
		}
		r := Remark{node: "PRR_1"}
		r.Actor = "maintainer"
		if may, err := c.MayWrite(t.Context(), r); may != want.may || (err != nil) != want.limited || is(err, Limited) != want.limited {
			t.Errorf("%s: got %t, %v", answer, may, err)
		}
	}
}
