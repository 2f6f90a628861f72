package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxReconsiderations = 3

// Reading is one reader's review.
type Reading struct {
	Reader string `json:"reader"`
	Review Review `json:"review"`
}

// Item is one issue, as every reader who raised it put it.
type Item struct {
	Key      string    `json:"key"      yaml:"key"`
	Target   string    `json:"target"   yaml:"target"`
	Position Position  `json:"position" yaml:"position"` // empty while contested
	Findings []Finding `json:"findings" yaml:"findings"` // each reader's latest wording, with By set
}

// Outcome is where a panel stands.
type Outcome struct {
	Items     []Item
	Contested []Item
	Again     bool   // the readers are to reconsider the contested items
	Stuck     bool   // reconsidering is over, and some item has no majority
	Review    Review // the merged verdict and the findings that prevailed, when neither
}

// Merge joins findings that have an equal key, or that are about the same place and subject.
// A reader who says nothing of an item does not contest it. A reader who fails
// the work with no needs_fix finding gets an item that says so.
func Merge(readings []Reading) []Item {
	var findings []Finding
	for _, r := range readings {
		findings = append(findings, r.signed()...)
		if v := r.Review.Verdict; v != Pass && v != PassWithNotes && !slices.ContainsFunc(r.Review.Findings, Finding.needsFix) {
			findings = append(findings, r.objection())
		}
	}
	return group(findings, 0)
}

// group makes items of findings. Those with no key are numbered after known.
func group(findings []Finding, known int) []Item {
	parent := make([]int, len(findings)) // a union-find whose roots are the earliest members
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	join := func(i, j int) {
		a, b := root(i), root(j)
		parent[max(a, b)] = min(a, b)
	}
	first, subjects := map[identity]int{}, make([]subject, len(findings))
	for i, f := range findings {
		parent[i], subjects[i] = i, subjectOf(f)
		for _, id := range f.identities() {
			if j, ok := first[id]; ok {
				join(i, j)
			} else {
				first[id] = i
			}
		}
	}
	for _, pair := range alike(subjects) {
		join(pair[0], pair[1])
	}
	var items []Item
	itemOf := make([]int, len(findings))
	for i, f := range findings {
		if root(i) == i {
			itemOf[i], items = len(items), append(items, Item{})
		}
		item := &items[itemOf[root(i)]]
		item.Key, item.Target = cmp.Or(item.Key, f.Key), cmp.Or(item.Target, f.Target)
		item.Findings = append(item.Findings, f)
	}
	for i := range items {
		items[i].Key = cmp.Or(items[i].Key, fmt.Sprintf("unnamed-%d", known+i+1))
		items[i].settle(false)
	}
	return items
}

// identity is one of the ways in which two findings are the same.
type identity struct{ key, target, reason string }

func (f Finding) identities() []identity {
	var ids []identity
	if key := fold(f.Key); key != "" {
		ids = append(ids, identity{key: key})
	}
	if target, reason := strings.TrimSpace(f.Target), strings.TrimSuffix(fold(f.Reason), "."); target != "" && reason != "" {
		ids = append(ids, identity{target: target, reason: reason})
	}
	return ids
}

func fold(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), " ") }

func (r Reading) signed() []Finding {
	findings := slices.Clone(r.Review.Findings)
	for i := range findings {
		findings[i].By = r.Reader
	}
	return findings
}

func (r Reading) objection() Finding {
	return Finding{
		Key:      "failed-by-" + r.Reader,
		Position: NeedsFix,
		Reason:   cmp.Or(r.Review.Summary, "The reader did not pass the work, and named no finding."),
		By:       r.Reader,
	}
}

// settle sets the position that all who spoke share or, with byMajority, most of
// them. Each reader has one vote, and one who says both ways wants the fix.
func (it *Item) settle(byMajority bool) {
	wantsFix := map[string]bool{}
	for _, f := range it.Findings {
		wantsFix[f.By] = wantsFix[f.By] || f.Position != NoFix
	}
	yes := 0
	for _, wants := range wantsFix {
		if wants {
			yes++
		}
	}
	switch no := len(wantsFix) - yes; {
	case no == 0 || byMajority && yes > no:
		it.Position = NeedsFix
	case yes == 0 || byMajority && no > yes:
		it.Position = NoFix
	}
}

// Deliberate returns where a panel stands after rounds: the first reading, then
// each reconsideration of the contested items. A reader who leaves an item out
// keeps their position. After three reconsiderations a majority decides.
func Deliberate(rounds [][]Reading) Outcome {
	if len(rounds) == 0 || len(rounds[0]) == 0 {
		return Outcome{Stuck: true}
	}
	rounds = rounds[:min(len(rounds), 1+maxReconsiderations)]
	out := Outcome{Items: Merge(rounds[0])}
	for _, round := range rounds[1:] {
		out.Items = reconsider(out.Items, round)
	}
	last := len(rounds) > maxReconsiderations
	for i := range out.Items {
		if out.Items[i].settle(last); out.Items[i].Position == "" {
			out.Contested = append(out.Contested, out.Items[i])
		}
	}
	switch {
	case len(out.Contested) > 0:
		out.Again, out.Stuck = !last, last
	case len(rounds[0]) == 1:
		out.Review = rounds[0][0].Review
		out.Review.Findings = rounds[0][0].signed()
		if anyNeedsFix(out.Items) {
			out.Review.Verdict = Fail
		}
	default:
		out.Review = mergedReview(rounds[0], out.Items)
		out.Review.Excused = Excuses(rounds)
	}
	return out
}

// reconsider puts each reader's new word on a contested item in place of their
// old one. An accepted item stays accepted, and a new objection is never
// dropped: one to an item that was dismissed contests it.
func reconsider(items []Item, round []Reading) []Item {
	itemOf := map[identity]int{}
	for i, item := range items {
		itemOf[identity{key: fold(item.Key)}] = i
		for _, f := range item.Findings {
			for _, id := range f.identities() {
				itemOf[id] = i
			}
		}
	}
	var fresh []Finding
	for _, r := range round {
		replaced := map[int]bool{}
		for _, f := range r.signed() {
			ids := f.identities()
			k := slices.IndexFunc(ids, func(id identity) bool { _, ok := itemOf[id]; return ok })
			if k < 0 {
				if f.needsFix() {
					fresh = append(fresh, f)
				}
				continue
			}
			i := itemOf[ids[k]]
			if items[i].Position == NoFix && f.needsFix() {
				items[i].Position = ""
			}
			if items[i].Position == "" {
				if !replaced[i] {
					items[i].Findings = slices.DeleteFunc(items[i].Findings, func(old Finding) bool { return old.By == r.Reader })
				}
				items[i].Findings, replaced[i] = append(items[i].Findings, f), true
			}
		}
	}
	for i := range items {
		items[i].settle(false)
	}
	items = append(items, group(fresh, len(items))...)
	for _, r := range round {
		explained := slices.ContainsFunc(items, func(item Item) bool {
			return item.Position == NeedsFix || slices.ContainsFunc(item.Findings, func(f Finding) bool { return f.By == r.Reader && f.needsFix() })
		})
		if r.Review.Verdict == Fail && !explained {
			items = append(items, group([]Finding{r.objection()}, len(items))...)
		}
	}
	return items
}

func anyNeedsFix(items []Item) bool {
	return slices.ContainsFunc(items, func(item Item) bool { return item.Position == NeedsFix })
}

func mergedReview(readings []Reading, items []Item) Review {
	merged := Review{Verdict: Pass}
	var summaries []string
	for _, r := range readings {
		if r.Review.Verdict != Pass {
			merged.Verdict = PassWithNotes
		}
		if r.Review.Summary != "" {
			summaries = append(summaries, r.Reader+": "+r.Review.Summary)
		}
		for _, gap := range r.Review.NotChecked {
			merged.NotChecked = append(merged.NotChecked, r.Reader+": "+gap)
		}
	}
	merged.Summary = strings.Join(summaries, "\n")
	for _, item := range items {
		for _, f := range item.Findings {
			if f.Position == item.Position {
				merged.Findings = append(merged.Findings, f)
			}
		}
	}
	if anyNeedsFix(items) {
		merged.Verdict = Fail
	}
	return merged
}
