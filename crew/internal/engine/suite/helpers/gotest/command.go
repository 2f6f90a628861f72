package main

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"sort"
	"strings"
)

// The flags of go test that take no value, and those that do. Any other is the test binary's.
const (
	switches = " a n x v c h help i race msan asan work trimpath linkshared modcacherw buildvcs json cover short failfast fullpath benchmem artifacts "
	valued   = " p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir tags toolexec exec o vet" +
		" bench benchtime blockprofile blockprofilerate count covermode coverpkg coverprofile cpu cpuprofile fuzz fuzztime fuzzminimizetime" +
		" list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace "
)

var root = os.Getenv("FOREMAN_SUITE_ROOT")

// command is one "go test".
type command struct {
	tool     string
	version  string
	args     []string
	flags    map[string]string // from GOFLAGS too
	from, to int               // args[from:to] names the packages
}

func parse(tool string, args []string) *command {
	env, _ := exec.Command(tool, "env", "GOVERSION", "GOFLAGS").Output() // go test will say what is wrong
	version, flags, _ := strings.Cut(string(env), "\n")
	c := &command{tool: tool, version: version, args: args, flags: map[string]string{}}
	for _, flag := range regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(flags, -1) { // a flag in quotes may hold spaces
		c.scan([]string{strings.Trim(flag, `"'`)})
	}
	c.from, c.to = 0, 0
	c.scan(args)
	return c
}

func (c *command) scan(args []string) {
	closed := false // after an unknown flag, no word is a package
	for i := 0; i < len(args) && args[i] != "-args" && args[i] != "--args" && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			if !closed && c.to == 0 {
				c.from, c.to = i, i
			}
			if !closed && c.to == i {
				c.to++
			}
			continue
		}
		name, value, given := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		if !strings.Contains(valued, " "+name+" ") {
			closed = closed || !strings.Contains(switches, " "+name+" ")
		} else if !given && i+1 < len(args) {
			i++
			value = args[i]
		}
		c.flags[name] = value
	}
}

func (c *command) has(names ...string) bool {
	for _, name := range names {
		if value, ok := c.flags[name]; ok && value != "false" {
			return true
		}
	}
	return false
}

// list returns the folder of each package under test, from the repository's root.
func (c *command) list() map[string]string {
	args := []string{"list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}"}
	for _, name := range []string{"tags", "mod", "modfile"} {
		if c.has(name) {
			args = append(args, "-"+name+"="+c.flags[name])
		}
	}
	listed, _ := exec.Command(c.tool, append(args, c.args[c.from:c.to]...)...).Output() // files are then unknown
	dirs := map[string]string{}
	for _, line := range strings.Split(string(listed), "\n") {
		name, dir, _ := strings.Cut(line, "\t")
		if dir, err := filepath.EvalSymlinks(dir); err == nil {
			if dir, err = filepath.Rel(root, dir); err == nil {
				dirs[name] = dir
			}
		}
	}
	return dirs
}

// narrow keeps to the given tests and their packages, and reports whether anything is left to run.
func (c *command) narrow(only []record, dirs map[string]string) bool {
	if _, byFile := dirs["command-line-arguments"]; byFile || len(dirs) == 0 {
		return true
	}
	var packages, names []string
	whole := c.has("run")
	for name, dir := range dirs {
		wanted := false
		for _, test := range only {
			folder, _, _ := strings.Cut("/"+test.File, "/testdata/")
			if folder == "/"+test.File {
				folder = path.Dir(folder)
			}
			if test.Suite == name || test.Suite == "" && path.Join("/", folder) == path.Join("/", dir) {
				top, _, _ := strings.Cut(test.Name, "/")
				top, _, _ = strings.Cut(top, " #")
				wanted, whole, names = true, whole || top == "", append(names, regexp.QuoteMeta(top))
			}
		}
		if wanted {
			packages = append(packages, name)
		}
	}
	sort.Strings(packages)
	sort.Strings(names)
	var args []string
	if !whole {
		args = []string{"-run=^(" + strings.Join(names, "|") + ")$"}
	}
	args = append(args, c.args[:c.from]...)
	if c.to > 0 {
		args = append(args, packages...)
	}
	c.args = append(args, c.args[c.to:]...)
	return len(packages) > 0
}

// canCover reports whether a profile can be had with no harm. Before Go 1.25 it turns the test
// cache off, and a toolchain that go has switched to may lack the covdata tool.
func (c *command) canCover() bool {
	var minor int
	_, _ = fmt.Sscanf(c.version, "go1.%d", &minor) // it stays zero
	return minor >= 25 && c.version == runtime.Version() &&
		!c.has("cover", "covermode", "coverpkg", "coverprofile", "json", "overlay", "toolexec", "exec")
}

var declaration = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)

// testFiles returns the file that declares each test of a folder.
func testFiles(dir string) map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // files are then unknown
	for _, entry := range entries {
		if file := path.Join(dir, entry.Name()); dir != "" && strings.HasSuffix(file, "_test.go") {
			source, _ := os.ReadFile(filepath.Join(root, file))
			for _, match := range declaration.FindAllSubmatch(source, -1) {
				files[string(match[1])] = file
			}
		}
	}
	return files
}
