package hot

import (
	"maps"

	"golang.org/x/text/unicode/norm"
)

// Held is a stack's templates and files as Heat holds them.
type Held struct {
	Bundle
	// Text is that of the top template.
	Text    string
	Endings Endings
}

// Keep returns the text of want's template, and its files, with Heat's spelling wherever nothing else differs.
// A template that needs no such change keeps its bytes.
func (h Held) Keep(template string, want Bundle) (string, map[string]string) {
	k := fileKeeper{want: want, have: h, files: maps.Clone(want.Files), seen: map[[2]string]bool{}}
	template = k.template(template, h.Text)
	k.registry(want.Registry, h.Registry)
	for name := range want.Files { // its reference may be new, or computed
		k.file(name, name)
	}
	return template, k.files
}

// fileKeeper pairs files by the references that lead to them, as their names differ from tool to tool.
type fileKeeper struct {
	want  Bundle
	have  Held
	files map[string]string
	seen  map[[2]string]bool
}

func (k fileKeeper) template(want, have string) string {
	if want == have { // the files that it names are then paired by their names
		return want
	}
	root := asTemplate(want)
	if root == nil {
		return want
	}
	spelling := speller{encoded: isEncoded(want, root), endings: k.have.Endings, onReference: k.file}
	changed := spelling.keep(root, asTemplate(have), "")
	if !changed {
		return want
	}
	return root.JSON()
}

func (k fileKeeper) file(wantName, haveName string) {
	want, given := k.files[wantName]
	have, held := k.have.Files[haveName]
	pair := [2]string{wantName, haveName}
	if !given || !held || k.seen[pair] {
		return
	}
	k.seen[pair] = true
	switch {
	case k.want.nested[wantName] != nil:
		k.files[wantName] = k.template(want, have)
	case want == norm.NFC.String(have):
		k.files[wantName] = have
	}
}

func (k fileKeeper) registry(want, have map[string]any) {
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
