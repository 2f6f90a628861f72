package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestAJobThatItsWorkflowRepeatedCountsOnce(t *testing.T) {
	job := func(suite int, name, conclusion string) string {
		return fmt.Sprintf(`{"id":%d,"check_suite":{"id":%[1]d},"name":%q,"status":"completed","conclusion":%q,"app":{"slug":"github-actions"}}`,
			suite, name, conclusion)
	}
	replies := map[string]string{
		"shop":     `{}`,
		"statuses": `[]`,
		"check-runs": fmt.Sprintf(`{"check_runs":[%s,%s,%s,%s]}`,
			job(1, "title", "failure"), job(2, "title", "success"), job(3, "build", "failure"), job(4, "build", "success")),
		"runs": `{"workflow_runs":[{"check_suite_id":1,"workflow_id":7},{"check_suite_id":2,"workflow_id":7},
			{"check_suite_id":3,"workflow_id":8},{"check_suite_id":4,"workflow_id":9}]}`,
	}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, replies[path.Base(r.URL.Path)]) }))
	defer hub.Close()
	c, err := Connect(t.Context(), []string{"GITHUB_API_URL=" + hub.URL, "GH_REPO=acme/shop", "GH_TOKEN=secret"})
	if err != nil {
		t.Fatal(err)
	}
	checks, _, err := c.Checks(t.Context(), "abc")
	var jobs []int64
	for _, check := range checks {
		jobs = append(jobs, check.job)
	}
	if want := []int64{2, 3, 4}; err != nil || !slices.Equal(jobs, want) {
		t.Errorf("got the jobs %v, %v; want %v", jobs, err, want)
	}
}

func TestALongLogKeepsItsEnd(t *testing.T) {
	const end = "--- FAIL: TestTotal\n##[error]Exit code 1."
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "logs":
			http.Redirect(w, r, "http://"+r.Host+"/stored", http.StatusFound)
		case "stored":
			fmt.Fprint(w, strings.Repeat(strings.Repeat(".", 1023)+"\n", 33<<10), end, "\nCleaning up\n")
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	defer hub.Close()
	c, err := Connect(t.Context(), []string{"GITHUB_API_URL=" + hub.URL, "GH_REPO=acme/shop", "GH_TOKEN=secret"})
	if err != nil {
		t.Fatal(err)
	}
	if log, err := c.Log(t.Context(), Check{job: 1}); err != nil || !strings.HasSuffix(log, end) || len(log) > maxLog {
		t.Errorf("got %d bytes that end in %q, %v", len(log), log[max(0, len(log)-50):], err)
	}
}
