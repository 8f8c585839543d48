package hot

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Endings identifies the text at the end of each of a stack's templates. The OpenStack CLI and SDK strip a template
// before they parse it, so a block scalar there loses its last newline. Giving that back would change a property,
// and so may replace a server. Each entry is a digest of the text and its place. They are stored, and must never change.
type Endings []string

// EndingsOf takes templates as Heat holds them, which keeps the order of their keys.
func EndingsOf(template string, files map[string]string) Endings {
	endings := Endings{}
	for _, text := range append(slices.Collect(maps.Values(files)), template) {
		last, place := asTemplate(text), ""
		for last != nil && len(last.Keys)+len(last.Items) > 0 {
			if last.Kind == yaml11.Map {
				key := last.Keys[len(last.Keys)-1]
				last, place = last.Fields[key], below(place, key)
			} else {
				last, place = last.Items[len(last.Items)-1], below(place, "")
			}
		}
		if text, ok := last.AsString(); ok && text == stripEnd(text) {
			endings = append(endings, endingDigest(place, text))
		}
	}
	slices.Sort(endings)
	return slices.Compact(endings)
}

// below extends a place by a key, or by "" for an item of a list.
func below(place, key string) string { return place + strconv.Quote(key) }

func stripEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

func endingDigest(place, text string) string {
	digest := sha256.Sum256([]byte(place + "\n" + text))
	return hex.EncodeToString(digest[:8])
}

// Keep returns the text of want's template, and its files, with each text that e lists as have holds it, wherever
// they differ only in white space at the end. A template that needs no such change keeps its bytes.
func (e Endings) Keep(template string, want, have Bundle) (string, map[string]string) {
	k := endingKeeper{endings: e, want: want, have: have, files: maps.Clone(want.Files), seen: map[[2]string]bool{}}
	template = k.template(template, have.Template)
	k.registry(want.Registry, have.Registry)
	for name := range want.nested { // its reference may be new, or computed
		k.file(name, name)
	}
	return template, k.files
}

// endingKeeper pairs templates by the references that lead to them, as their names differ from tool to tool.
type endingKeeper struct {
	endings    Endings
	want, have Bundle
	files      map[string]string
	seen       map[[2]string]bool
}

func (k endingKeeper) template(text string, have map[string]any) string {
	if root := asTemplate(text); root != nil && k.walk(root, have, "") {
		return root.JSON()
	}
	return text
}

func (k endingKeeper) file(wantName, haveName string) {
	if pair := [2]string{wantName, haveName}; !k.seen[pair] && k.want.nested[wantName] != nil && k.have.nested[haveName] != nil {
		k.seen[pair] = true
		k.files[wantName] = k.template(k.files[wantName], k.have.nested[haveName])
	}
}

func (k endingKeeper) registry(want, have map[string]any) {
	for key, entry := range want {
		switch entry := entry.(type) {
		case string:
			haveName, _ := have[key].(string)
			k.file(entry, haveName)
		case map[string]any:
			inner, _ := have[key].(map[string]any)
			k.registry(entry, inner)
		}
	}
}

// walk reports whether it changed want.
func (k endingKeeper) walk(want *yaml11.Node, have any, place string) (changed bool) {
	switch have := have.(type) {
	case string:
		text, ok := want.AsString()
		if changed = ok && text != have && stripEnd(text) == have && slices.Contains(k.endings, endingDigest(place, have)); changed {
			want.Text = have
		}
	case []any:
		for i, item := range want.Items[:min(len(want.Items), len(have))] {
			changed = k.walk(item, have[i], below(place, "")) || changed
		}
	case map[string]any:
		for _, key := range want.Keys {
			if name, ok := want.Fields[key].AsString(); ok && isReference(key, name) {
				haveName, _ := have[key].(string)
				k.file(name, haveName)
			}
			changed = k.walk(want.Fields[key], have[key], below(place, key)) || changed
		}
	}
	return changed
}
