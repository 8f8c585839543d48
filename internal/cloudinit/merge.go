package cloudinit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// merger does what cloud-init's merger would, to find the values that it would lose.
type merger struct {
	findings *report
	root     *slot

	// The part being merged.
	part *leaf
	rule rule
}

// slot is a place in the merged config. It shares values with the parts and never changes them.
type slot struct {
	owner  *leaf // the part that set it
	value  *yaml11.Node
	fields map[string]*slot // of a mapping, once something has been merged into it
	items  []*yaml11.Node   // of a list
}

func newMerger(findings *report) *merger {
	return &merger{findings: findings, root: &slot{value: &yaml11.Node{Kind: yaml11.Map}}}
}

func (m *merger) newSlot(v *yaml11.Node) *slot {
	return &slot{owner: m.part, value: v, items: slices.Clip(v.Items)}
}

func (s *slot) open() map[string]*slot {
	if s.fields == nil {
		s.fields = make(map[string]*slot, len(s.value.Fields))
		for key, field := range s.value.Fields {
			s.fields[key] = &slot{owner: s.owner, value: field, items: slices.Clip(field.Items)}
		}
	}
	return s.fields
}

// holds reports whether the slot is known to have this content already.
func (s *slot) holds(v *yaml11.Node) bool {
	if s.value.Kind == yaml11.List {
		return v.Kind == yaml11.List && slices.EqualFunc(s.items, v.Items, (*yaml11.Node).Equal)
	}
	return s.fields == nil && s.value.Equal(v)
}

func (m *merger) add(part *leaf) {
	for _, entry := range part.entries {
		m.add(entry)
	}
	// Patches are not followed, so what they touch is no longer known.
	for _, key := range part.patched {
		m.root.open()[key] = &slot{owner: part, value: &yaml11.Node{Kind: kindUnknown}}
		if key == "" {
			clear(m.root.fields)
		}
	}
	// Parts for different servers of a batch never meet.
	if part.config == nil || part.launchIndex != "" || part.config.Fields["launch-index"] != nil {
		return
	}
	var err error
	m.rule, err = ruleOf(part)
	if err != nil {
		m.findings.fail(part.label, err)
		return
	}
	m.part = part
	m.mergeMaps(m.root, part.config, nil)
}

func (m *merger) mergeMaps(earlier *slot, later *yaml11.Node, path []string) {
	fields := earlier.open()
	for _, key := range later.Keys {
		if path == nil && (key == "merge_how" || key == "merge_type") || strings.Contains(key, expressionPlaceholder) {
			continue
		}
		old, field, path := fields[key], later.Fields[key], append(slices.Clip(path), key)
		switch {
		case old == nil:
			fields[key] = m.newSlot(field)
		case field.Kind == yaml11.Null && m.rule.has("dict", "allow_delete"):
			delete(fields, key)
		case m.rule.has("dict", "replace"):
			m.replace(old, field, path)
		case old.value.Kind == kindUnknown:
		case field.Kind == kindUnknown:
			*old = *m.newSlot(field)
		case m.rule.recurses("dict", field.Kind):
			m.merge(old, field, path)
		default:
			m.drop(old, field, path)
		}
	}
}

// merge picks a merger by the type of the earlier value alone, which is why clashing types go wrong.
func (m *merger) merge(old *slot, later *yaml11.Node, path []string) {
	earlier := old.value.Kind
	switch {
	case earlier == yaml11.Map && later.Kind == yaml11.Map:
		m.mergeMaps(old, later, path)
	case earlier == yaml11.List && m.rule.names("list"):
		m.mergeLists(old, later, path)
	case earlier == yaml11.String && m.rule.has("str", "append") && later.Kind == yaml11.String:
		// No check needs the joined text, so it is not built.
		*old = *m.newSlot(&yaml11.Node{Kind: yaml11.String, Text: expressionPlaceholder})
	case earlier == yaml11.String && m.rule.has("str", "append"):
		m.clash(old, later, path, "fail and skip this whole part")
	case earlier == yaml11.String && m.rule.names("str"):
		m.replace(old, later, path)
	default:
		m.drop(old, later, path)
	}
}

func (m *merger) mergeLists(old *slot, later *yaml11.Node, path []string) {
	joins := m.rule.has("list", "append", "prepend")
	replaces := !joins && (m.rule.has("list", "replace") || !m.rule.has("list", "no_replace"))
	switch {
	case later.Kind != yaml11.List && replaces:
		m.replace(old, later, path)
	case later.Kind == yaml11.String && joins:
		m.clash(old, later, path, "split the string into letters")
	case later.Kind == yaml11.Map && joins:
		m.clash(old, later, path, "keep only the mapping's keys")
	case joins:
		// No check depends on the order of a joined list, so prepending need not copy it.
		old.items = append(old.items, later.Items...)
	case old.holds(later):
	case !replaces:
		m.drop(old, later, path)
	case len(later.Items) != len(old.items):
		m.findings.fail(m.part.label, fmt.Errorf("line %d: %s is also set by %s, and list(replace) only overwrites entries one by one, so cloud-init would "+
			"keep that list's length; use list(append), or dict(replace) to replace the list", later.Line, showPath(path), old.owner.label))
	default:
		m.replace(old, later, path)
	}
}

// replace lets the later value win, and warns if entries go with the earlier one.
func (m *merger) replace(old *slot, later *yaml11.Node, path []string) {
	earlier := old.value.Kind
	lost := len(old.items) > 0 || len(old.value.Fields) > 0 || len(old.fields) > 0 ||
		earlier == yaml11.String && (later.Kind == yaml11.List || later.Kind == yaml11.Map)
	if lost && !old.holds(later) {
		m.findings.warn(m.part.label, "line %d: %s replaces %s from %s, whose entries are lost", later.Line, showPath(path), earlier, old.owner.label)
	}
	*old = *m.newSlot(later)
}

// drop handles a later value that cloud-init would leave out.
func (m *merger) drop(old *slot, later *yaml11.Node, path []string) {
	earlier := old.value.Kind
	addsNothing := later.Kind == yaml11.Null && (earlier == yaml11.List || earlier == yaml11.Map) ||
		later.Kind == earlier && (earlier == yaml11.List || earlier == yaml11.Map) && len(later.Items)+len(later.Fields) == 0
	// A rule that says no_replace and makes no exception for strings asks for the first value to win.
	askedFor := m.rule.has("dict", "no_replace") && !m.rule.has("dict", "recurse_str") ||
		earlier == yaml11.List && m.rule.has("list", "no_replace")
	switch {
	case addsNothing || old.holds(later):
	case askedFor:
		m.findings.warn(m.part.label, "line %d: %s is ignored, because %s sets it first and merge_type says no_replace", later.Line, showPath(path), old.owner.label)
	case later.Kind != earlier:
		m.clash(old, later, path, "keep the first and drop this one")
	default:
		m.findings.fail(m.part.label, fmt.Errorf("line %d: %s is %s that %s sets differently, and cloud-init would keep the first and drop this one; "+
			"set it in one part only, or give this part merge_type = %q to replace its top-level keys", later.Line, showPath(path), earlier, old.owner.label, replaceMergeType))
	}
}

func (m *merger) clash(old *slot, later *yaml11.Node, path []string, outcome string) {
	m.findings.fail(m.part.label, fmt.Errorf("line %d: %s is %s here but %s in %s, and cloud-init would %s; give it the same type in both",
		later.Line, showPath(path), later.Kind, old.value.Kind, old.owner.label, outcome))
}

func showPath(path []string) string {
	shown := make([]string, len(path))
	for i, key := range path {
		shown[i] = showKey(key)
	}
	return strings.Join(shown, ".")
}
