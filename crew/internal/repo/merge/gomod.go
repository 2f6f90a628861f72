package merge

import (
	"go/version"
	"maps"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// goMod merges by module. Lines will not do, since the go command turns a lone require into a block, and sorts it.
func (v versions) goMod() (string, bool) {
	var files [3]*modfile.File
	var needs [3]map[string]need
	var rest [3]string
	for i, text := range []string{v.base, v.ours, v.theirs} {
		var err error
		if files[i], err = modfile.Parse("go.mod", []byte(text), nil); err != nil {
			return "", false
		}
		needs[i], rest[i] = requirements(files[i]), withoutRequirements(text)
	}
	merged := files[1]
	if rest[1] == rest[0] && rest[2] != rest[0] {
		merged = files[2]
	} else if rest[2] != rest[0] && rest[2] != rest[1] {
		return "", false
	}
	all := maps.Clone(needs[1])
	maps.Copy(all, needs[2])
	var required []*modfile.Require
	for _, module := range slices.Sorted(maps.Keys(all)) {
		n, ok := mergeNeeds(needs[0][module], needs[1][module], needs[2][module])
		if !ok {
			return "", false
		}
		if n.version != "" {
			r := &modfile.Require{Indirect: n.indirect}
			r.Mod.Path, r.Mod.Version = module, n.version
			required = append(required, r)
		}
	}
	base, ours, theirs := goVersion(files[0]), goVersion(files[1]), goVersion(files[2])
	if ours == base || theirs != base && version.Compare("go"+theirs, "go"+ours) > 0 {
		ours = theirs
	}
	if ours != "" && merged.AddGoStmt(ours) != nil {
		return "", false
	}
	merged.SetRequireSeparateIndirect(required)
	merged.Cleanup()
	return string(modfile.Format(merged.Syntax)), true
}

// need is what a go.mod asks of one module. It is zero if the module is not required.
type need struct {
	version  string
	indirect bool
}

// mergeNeeds takes the higher version, as the go command would, unless both sides chose one for a direct dependency, or one dropped it.
func mergeNeeds(base, ours, theirs need) (need, bool) {
	switch {
	case theirs == base || theirs == ours:
		return ours, true
	case ours == base:
		return theirs, true
	case ours.version == "" || theirs.version == "" || base.version != "" && !base.indirect:
		return need{}, false
	}
	if semver.Compare(theirs.version, ours.version) > 0 {
		ours.version = theirs.version
	}
	return need{ours.version, ours.indirect && theirs.indirect}, true
}

func requirements(f *modfile.File) map[string]need {
	needs := map[string]need{}
	for _, r := range f.Require {
		needs[r.Mod.Path] = need{r.Mod.Version, r.Indirect}
	}
	return needs
}

func goVersion(f *modfile.File) string {
	if f.Go == nil {
		return ""
	}
	return f.Go.Version
}

// withoutRequirements returns what else a valid go.mod says, beside the modules and the Go version that it needs.
func withoutRequirements(text string) string {
	f, _ := modfile.Parse("go.mod", []byte(text), nil)
	f.SetRequire(nil)
	f.DropGoStmt()
	f.Cleanup()
	return string(modfile.Format(f.Syntax))
}
