package hot

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// speller gives a value back the spelling that Heat holds, wherever that is the only difference. Terraform has one kind of
// number, sorts keys and composes accents, so its plan shows no change where Heat would see one, and may replace a resource.
type speller struct {
	// encoded says that the value went through Terraform as a value and not as text, and so lost its numbers and its order too.
	encoded bool
	endings Endings
	// onReference, if set, is told of each pair of files that the two name at one place.
	onReference func(want, have string)
}

// keep changes want in place, and reports whether it did.
func (s speller) keep(want, have *yaml11.Node, place string) bool {
	if have == nil || want.Kind != have.Kind {
		return false
	}
	switch want.Kind {
	case yaml11.List:
		return s.keepItems(want, have, place)
	case yaml11.Map:
		return s.keepFields(want, have, place)
	}
	if want.Text == have.Text || !s.sameScalar(want, have, place) {
		return false
	}
	want.Text = have.Text
	return true
}

func (s speller) sameScalar(want, have *yaml11.Node, place string) bool {
	if want.Kind == yaml11.Number {
		return s.encoded && jsonvalue.Equal(want.Value(), have.Value())
	}
	return want.Text == norm.NFC.String(have.Text) || s.endings.lost(place, want.Text, have.Text)
}

// keepItems pairs the items by their places, but for those that have only moved.
func (s speller) keepItems(want, have *yaml11.Node, place string) (changed bool) {
	byContent := map[string]*yaml11.Node{}
	for _, item := range have.Items {
		byContent[asTerraformSees(item)] = item
	}
	for i, item := range want.Items {
		content := asTerraformSees(item)
		held := byContent[content]
		if i < len(have.Items) && (held == nil || asTerraformSees(have.Items[i]) == content) {
			held = have.Items[i]
		}
		itemChanged := s.keep(item, held, below(place, ""))
		changed = changed || itemChanged
	}
	return changed
}

func asTerraformSees(node *yaml11.Node) string {
	return norm.NFC.String(string(jsonvalue.Canonical(node.Value())))
}

func (s speller) keepFields(want, have *yaml11.Node, place string) (changed bool) {
	before := slices.Clone(want.Keys)
	keepKeyAccents(want, have)
	if s.encoded {
		keepKeyOrder(want, have)
	}
	changed = !slices.Equal(before, want.Keys)
	for _, key := range want.Keys {
		name, isText := want.Fields[key].AsString()
		if isText && s.onReference != nil && isReference(key, name) {
			haveName, _ := have.Fields[key].AsString()
			s.onReference(name, haveName)
			continue // the name has to match a key of the files that are sent
		}
		fieldChanged := s.keep(want.Fields[key], have.Fields[key], below(place, key))
		changed = changed || fieldChanged
	}
	return changed
}

func keepKeyAccents(want, have *yaml11.Node) {
	for _, key := range have.Keys {
		composed := norm.NFC.String(key)
		if want.Fields[key] != nil || want.Fields[composed] == nil || have.Fields[composed] != nil {
			continue
		}
		want.Keys[slices.Index(want.Keys, composed)] = key
		want.Fields[key] = want.Fields[composed]
		delete(want.Fields, composed)
	}
}

// keepKeyOrder puts new keys last, unless Heat has its keys sorted too.
func keepKeyOrder(want, have *yaml11.Node) {
	if slices.IsSorted(have.Keys) {
		return
	}
	shared := slices.DeleteFunc(slices.Clone(have.Keys), func(key string) bool { return want.Fields[key] == nil })
	added := slices.DeleteFunc(slices.Clone(want.Keys), func(key string) bool { return have.Fields[key] != nil })
	want.Keys = append(shared, added...)
}

// isEncoded recognises what jsonencode and yamlencode write: quoted keys, all in order.
func isEncoded(text string, root *yaml11.Node) bool {
	return (strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, `"`)) && isSorted(root)
}

func isSorted(node *yaml11.Node) bool {
	children := slices.Concat(node.Items, slices.Collect(maps.Values(node.Fields)))
	return slices.IsSorted(node.Keys) && !slices.ContainsFunc(children, func(child *yaml11.Node) bool { return !isSorted(child) })
}

// HeldValues are the values of a stack's environment, as Heat spells them.
type HeldValues struct{ root *yaml11.Node }

// ReadHeldValues takes an environment that ParseEnvironment can read.
func ReadHeldValues(environment string) HeldValues {
	root, _ := parseEnvironment([]byte(environment))
	return HeldValues{root}
}

// Value returns the JSON to send for a parameter, in which all that has not changed is as Heat has it.
func (h HeldValues) Value(name string, parameter Parameter, want any) json.RawMessage {
	held := cmp.Or(h.root.Get(parametersSection).Get(name), h.root.Get(defaultsSection).Get(name), yaml11.FromValue(parameter.Default))
	return parameter.spellAs(held, want)
}

// Default is like Value, for an entry of parameter_defaults.
func (h HeldValues) Default(name string, parameter Parameter, want any) json.RawMessage {
	return parameter.spellAs(cmp.Or(h.root.Get(defaultsSection).Get(name), yaml11.FromValue(parameter.Default)), want)
}

// naturalNode is Natural with the order of keys kept. Heat compares an immutable parameter's new value with its own reading
// of the old one, so it would refuse the very "80" that it was given.
func (p Parameter) naturalNode(held *yaml11.Node) *yaml11.Node {
	if held.Kind == yaml11.Map || held.Kind == yaml11.List && p.Type != List {
		return held
	}
	natural := p.Natural(held.Value())
	if p.Type == JSON && jsonvalue.IsCollection(natural) {
		if parsed, err := parse([]byte(held.Text)); err == nil {
			return parsed
		}
	}
	return yaml11.FromValue(natural)
}

func (p Parameter) spellAs(held *yaml11.Node, want any) json.RawMessage {
	held = p.naturalNode(held)
	if p.Same(held.Value(), want) {
		return json.RawMessage(held.JSON())
	}
	spelt := yaml11.FromValue(want)
	speller{encoded: true}.keep(spelt, held, "")
	return json.RawMessage(spelt.JSON())
}
