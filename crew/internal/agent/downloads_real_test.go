//go:build realcli

package agent

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	ms "github.com/foreman/foreman/testdata/modelserver"
)

// makeRegistry fills a folder with an npm registry that has the packages one and two, and with a Go proxy.
const makeRegistry = `mkdir -p package example.com/dep@v1.0.0 example.com/dep/@v
for name in one two; do
	echo '{"name": "'$name'", "version": "1.0.0"}' >package/package.json
	tar czf $name.tgz package
	echo '{"name": "'$name'", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
		{"name": "'$name'", "version": "1.0.0", "dist": {"shasum": "'$(sha1sum <$name.tgz | cut -c 1-40)'", "tarball": "'$URL/$name'.tgz"}}}}' >$name
done
echo 'module example.com/dep' | tee example.com/dep@v1.0.0/go.mod >example.com/dep/@v/v1.0.0.mod
echo '{"Version": "v1.0.0"}' >example.com/dep/@v/v1.0.0.info
python3 -c 'import zipfile; z = zipfile.ZipFile("example.com/dep/@v/v1.0.0.zip", "w"); z.write("example.com/dep@v1.0.0/go.mod"); z.close()'
`

// With a network, a confined worker adds a dependency to a project that setup has filled from the user's own store.
func TestRealDependencies(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, name)
			files := t.TempDir()
			registry := httptest.NewServer(http.FileServer(http.Dir(files)))
			t.Cleanup(registry.Close)
			r.Sh(files, "URL="+registry.URL+"\n"+makeRegistry)
			tools := filepath.Join(os.Getenv("FOREMAN_TEST_CLIS"), "../../managers/node_modules/.bin")
			r.Sh(r.Bin, "ln -s "+tools+"/npm "+tools+"/yarn "+os.Getenv("FOREMAN_TEST_CLIS")+"/.bin/pnpm .")
			r.Write(".npmrc", "registry="+registry.URL+"\naudit=false\nupdate-notifier=false\n")
			r.Write(".yarnrc", "registry \""+registry.URL+"\"\ndisable-self-update-check true\n")
			r.Unset("GOPROXY")
			r.Env = append(r.Env, "GOPROXY="+registry.URL, "GONOSUMDB=example.com")
			r.Sh(r.dir, `for dir in . npm yarn; do mkdir -p $dir; echo '{"private": true}' >$dir/package.json; done; pnpm add one`)

			c := r.call("Work.")
			c.Write, c.Network, c.Services, c.Cache = true, true, []int{portOf(t, registry.URL)}, filepath.Join(r.Root, "cache")
			res := r.run(c, ms.Run("pnpm add two; cd npm && npm install two; cd ../yarn && yarn add two; cd .. && go get example.com/dep@v1.0.0"), ms.Say("DONE"))
			r.answered(res, "DONE")
			t.Log(res.last.Results[0]) // for a failure below
			r.Sh(r.dir, `for dir in . npm yarn; do grep two $dir/package.json; test -d $dir/node_modules/two; done; grep example.com/dep go.mod`)
			r.Sh(r.dir, "CI=true pnpm install --frozen-lockfile && test -d node_modules/one") // as a gate would
		})
	}
}
