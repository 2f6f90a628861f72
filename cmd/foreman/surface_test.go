package main

// .ci/add-release copies this file into a release's own source, so it uses nothing of the other tests.

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foreman/foreman/cmd/foreman/internal/cli"
)

var recordSurface = flag.String("record-surface", "", "write this source's surface to `FILE`, and check nothing")

// surface is all that a script can rely on, as one line for each fact, under headings such as "command foreman land".
type surface map[string][]string

func (s surface) add(heading, format string, args ...any) {
	s[heading] = append(s[heading], fmt.Sprintf(format, args...))
}

// TestReleasedSurface fails if a command, flag, config key, JSON field, MCP tool or tool argument of any release is gone or has another type.
func TestReleasedSurface(t *testing.T) {
	t.Parallel()
	now := surface{}
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	now.addCommand(root)
	var config jsonschema.Schema
	must(t, json.Unmarshal(mustRead(t, "../../docs/config.schema.json"), &config))
	now.addSchema("config", "", &config, true)
	now.addTools(t)
	now.addOutputs(t)
	if *recordSurface != "" {
		for _, facts := range now {
			slices.Sort(facts)
		}
		data, err := json.MarshalIndent(now, "", " ")
		must(t, err)
		must(t, os.WriteFile(*recordSurface, append(data, '\n'), 0o644))
		return
	}
	releases, _ := filepath.Glob("../../testdata/releases/*/surface.json")
	if len(releases) == 0 {
		t.Fatal("testdata/releases holds no release")
	}
	for _, path := range releases {
		var released surface
		must(t, json.Unmarshal(mustRead(t, path), &released))
		for heading, facts := range released {
			for _, fact := range now.lacks(heading, facts) {
				t.Errorf("release %s has this, which is gone or changed: %s: %s", filepath.Base(filepath.Dir(path)), heading, fact)
			}
		}
	}
}

// lacks returns the facts that s does not have. A JSON output is named after the function
// that prints it, which may be renamed, so it is held against the output that is most like it.
func (s surface) lacks(heading string, facts []string) []string {
	from := func(have []string) []string {
		return slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return slices.Contains(have, fact) })
	}
	if have, ok := s[heading]; ok || !strings.HasPrefix(heading, "json ") {
		return from(have)
	}
	fewest := facts
	for other, have := range s {
		if lost := from(have); strings.HasPrefix(other, "json ") && len(lost) < len(fewest) {
			fewest = lost
		}
	}
	return fewest
}

func (s surface) addCommand(cmd *cobra.Command) {
	for _, name := range append([]string{cmd.Name()}, cmd.Aliases...) {
		heading := "command " + strings.TrimSuffix(cmd.CommandPath(), cmd.Name()) + name
		s.add(heading, "exists")
		for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
			flags.VisitAll(func(f *pflag.Flag) {
				s.add(heading, "--%s %s", f.Name, f.Value.Type())
				if f.Shorthand != "" {
					s.add(heading, "-%s is --%s", f.Shorthand, f.Name)
				}
			})
		}
	}
	for _, sub := range cmd.Commands() {
		s.addCommand(sub)
	}
}

// addSchema lists a schema's keys with their types and choices. An input's optional keys must stay optional.
func (s surface) addSchema(heading, path string, schema *jsonschema.Schema, input bool) {
	if schema == nil {
		return
	}
	for _, kind := range append([]string{schema.Type}, schema.Types...) {
		if kind != "" {
			s.add(heading, "%s: %s", path, kind)
		}
	}
	if schema.Extra["nullable"] == true {
		s.add(heading, "%s: null", path)
	}
	for _, choice := range schema.Enum {
		s.add(heading, "%s: may be %v", path, choice)
	}
	if input && schema.Properties != nil {
		s.add(heading, "%s: requires %v", path, slices.Sorted(slices.Values(schema.Required)))
	}
	for key, value := range schema.Properties {
		s.addSchema(heading, path+"."+key, value, input)
	}
	s.addSchema(heading, path+"[]", schema.Items, input)
	s.addSchema(heading, path+".*", schema.AdditionalProperties, input)
}

func (s surface) addTools(t *testing.T) {
	server := exec.Command("foreman", "mcp")
	server.Dir = t.TempDir()
	server.Env = []string{"HOME=" + server.Dir, "PATH=" + server.Dir, "GORACE=atexit_sleep_ms=0"}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	must(t, err)
	defer func() { _ = session.Close() }()
	list, err := session.ListTools(t.Context(), nil)
	must(t, err)
	data, err := json.Marshal(list.Tools)
	must(t, err)
	var tools []struct {
		Name                      string
		InputSchema, OutputSchema *jsonschema.Schema
	}
	must(t, json.Unmarshal(data, &tools))
	for _, tool := range tools {
		if shown, _ := json.Marshal(tool.InputSchema); strings.Contains(string(shown), `"array"]`) {
			t.Errorf("%s has a list of two types, which some clients send as a string: %s", tool.Name, shown)
		}
		s.addSchema("mcp "+tool.Name+" arguments", "", tool.InputSchema, true)
		s.addSchema("mcp "+tool.Name+" result", "", tool.OutputSchema, false)
	}
}

// encoders are the generic functions through which every --json output goes.
var encoders = []string{"printJSON", "Encode", "encode"}

// addOutputs lists the fields of every type that is given to an encoder. It reads
// types rather than output, so that it sees the fields that are usually omitted too.
func (s surface) addOutputs(t *testing.T) {
	listed, err := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,Module", ".").Output()
	must(t, err)
	files, exports := token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for list := json.NewDecoder(strings.NewReader(string(listed))); list.More(); { // a package comes after its imports
		var pkg struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
			Module                  struct{ Main bool }
		}
		must(t, list.Decode(&pkg))
		if exports[pkg.ImportPath] = pkg.Export; !pkg.Module.Main || strings.Contains(pkg.ImportPath, "/ledger") { // journals have samples of their own
			continue
		}
		var sources []*ast.File
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(files, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			must(t, err)
			sources = append(sources, file)
		}
		info := &types.Info{Instances: map[*ast.Ident]types.Instance{}}
		_, err := config.Check(pkg.ImportPath, files, sources, info)
		must(t, err)
		for _, file := range sources {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok {
					s.addOutputsOf(file.Name.Name+"."+fn.Name.Name, fn, info)
				}
			}
		}
	}
}

func (s surface) addOutputsOf(name string, fn *ast.FuncDecl, info *types.Info) {
	for node := range ast.Preorder(fn) {
		id, _ := node.(*ast.Ident)
		if call, ok := info.Instances[id]; ok && slices.Contains(encoders, id.Name) && !encodesItself(call.TypeArgs.At(0), "MarshalJSON") {
			t := call.TypeArgs.At(0)
			typeName := "struct"
			if named, ok := t.(*types.Named); ok {
				typeName = named.Obj().Name()
			}
			s.addType("json "+name+" "+typeName, "", t)
		}
	}
}

func encodesItself(t types.Type, method string) bool {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, method)
	return found != nil
}

// addType lists what encoding/json makes of a type.
func (s surface) addType(heading, path string, t types.Type) {
	if encodesItself(t, "MarshalText") {
		s.add(heading, "%s: string", path)
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		s.addType(heading, path, t.Elem())
	case *types.Slice:
		s.addType(heading, path+"[]", t.Elem())
	case *types.Map:
		s.addType(heading, path+".*", t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			key, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			switch {
			case key == "" && field.Embedded():
				s.addType(heading, path, field.Type())
				continue
			case key == "-" || !field.Exported():
				continue
			case key == "":
				key = field.Name()
			}
			if !strings.Contains(options, "omit") {
				s.add(heading, "%s.%s: always there", path, key)
			}
			s.addType(heading, path+"."+key, field.Type())
		}
	default:
		s.add(heading, "%s: %s", path, strings.TrimRight(t.String(), "0123456789")) // an int64 is an int
	}
}

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
