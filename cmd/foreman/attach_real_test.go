//go:build realcli

package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"testing"

	ms "github.com/foreman/foreman/testdata/modelserver"
)

// Each CLI can open an attached picture with its own tool, and sends it to its model.
func TestRealAttachedImage(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		t.Fatal(err)
	}
	attached := regexp.MustCompile(`/\S+/attached/1/shot\.png`)
	for _, name := range []string{"claude", "codex", "gemini"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := ms.NewScript(ms.Say("DONE\n```yaml\ntickets: [{id: T1, expected_outcome: It is grey, task: Paint, write_set: a.txt}]\n```"))
			r := newRealRig(t, func(request ms.Request) *ms.Script {
				switch path := attached.FindString(request.Text); {
				case len(request.Results) > 0:
					return plan
				case name == "codex":
					return ms.NewScript(ms.Call("view_image", fmt.Sprintf(`{"path": %q}`, path)))
				default:
					return ms.NewScript(ms.Read(path))
				}
			}, name)
			shot := filepath.Join(r.Root, "shot")
			r.Write(shot, picture.String())
			r.foreman(0, "plan", "--yes", "--consent", name, "Paint it like this", "--attach", shot)
			r.holds("the request", plan.Last().Text, "iVBORw0KGgo") // how every PNG starts in base64
		})
	}
}
