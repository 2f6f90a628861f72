//go:build realcli

package agent

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ms "github.com/foreman/foreman/testdata/modelserver"
)

// makeRegistry fills a folder with an npm registry that has the packages one and two, a Go proxy, a Python index and a Cargo registry.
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
mkdir -p simple/dep dep-1.0.dist-info crates/3/d dep-1.0.0/src
printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n' >dep-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >dep-1.0.dist-info/WHEEL
touch dep.py dep-1.0.dist-info/RECORD dep-1.0.0/src/lib.rs
python3 -m zipfile -c simple/dep/dep-1.0-py3-none-any.whl dep.py dep-1.0.dist-info
printf '[package]\nname = "dep"\nversion = "1.0.0"\n' >dep-1.0.0/Cargo.toml
tar czf dep.crate dep-1.0.0
echo '{"dl": "'$URL'/{crate}.crate"}' >crates/config.json
echo '{"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "'$(sha256sum <dep.crate | cut -c 1-64)'"}' >crates/3/d/dep
cd crates && git init -q && git add -A && git commit -qm index
`

// With a network, a confined worker adds a dependency to a project that setup has filled from the user's own store.
func TestRealDependencies(t *testing.T) {
	t.Parallel()
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output() // rustup's own links need the user's home
	if err != nil {
		t.Fatal(err)
	}
	rust := strings.TrimSpace(string(sysroot))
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
			r.Sh(r.Bin, "ln -s "+filepath.Join(tools, "../../../uv/bin/uv")+" "+rust+"/bin/cargo "+rust+"/bin/rustc .")
			r.Write(".config/uv/uv.toml", "index-url = \""+registry.URL+"/simple\"\npython-downloads = \"never\"\n")
			r.Write(".cargo/config.toml", "source.crates-io.replace-with = \"mirror\"\nsource.mirror.registry = \"file://"+files+"/crates\"\n")
			r.Sh(r.dir, "uv init --bare uv && cargo new --vcs none app")
			r.Unset("GOPROXY")
			r.Env = append(r.Env, "GOPROXY="+registry.URL, "GONOSUMDB=example.com")
			r.Sh(r.dir, `for dir in . npm yarn; do mkdir -p $dir; echo '{"private": true}' >$dir/package.json; done; pnpm add one`)

			c := r.call("Work.")
			c.Write, c.Network, c.Services, c.Cache = true, true, []int{portOf(t, registry.URL)}, filepath.Join(r.Root, "cache")
			res := r.run(c, ms.Run("pnpm add two; cd npm && npm install two; cd ../yarn && yarn add two; cd .. && go get example.com/dep@v1.0.0"),
				ms.Run("(cd uv && uv add dep); (cd app && cargo add dep@1 && cargo fetch)"), ms.Say("DONE"))
			r.answered(res, "DONE")
			t.Log(res.last.Results) // for a failure below
			r.Sh(r.dir, `for dir in . npm yarn; do grep two $dir/package.json; test -d $dir/node_modules/two; done; grep example.com/dep go.mod`)
			r.Sh(r.dir, "uv/.venv/bin/python -c 'import dep' && grep dep uv/uv.lock && grep dep app/Cargo.lock && ls "+c.Cache+"/cargo/registry/cache/*/dep-1.0.0.crate")
			r.Sh(r.dir, "CI=true pnpm install --frozen-lockfile && test -d node_modules/one") // as a gate would
		})
	}
}
