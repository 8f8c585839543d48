//go:build acceptance

package yaml11

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// composeWithPyYAML prints what shape gives, or "" for a text that PyYAML refuses.
const composeWithPyYAML = `
import json, sys, yaml
def shape(node):
    if isinstance(node, yaml.ScalarNode):
        return "<" + node.value + ">"
    if isinstance(node, yaml.SequenceNode):
        return "[" + "".join(map(shape, node.value)) + "]"
    return "{" + "".join(shape(key) + shape(value) for key, value in node.value) + "}"
def compose(text):
    try:
        return shape(yaml.compose(text, Loader=yaml.SafeLoader))
    except yaml.YAMLError:
        return ""
json.dump([compose(text) for text in json.load(sys.stdin)], sys.stdout)
`

func shape(node *yaml.Node) string {
	var inner strings.Builder
	for _, child := range node.Content {
		inner.WriteString(shape(child))
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return "[" + inner.String() + "]"
	case yaml.MappingNode:
		return "{" + inner.String() + "}"
	}
	return "<" + node.Value + ">"
}

// randomFlow writes a value in flow style, with colons in and around its scalars.
func randomFlow(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	scalar := func() string {
		return pick("a", "é b", "c:d", "e:", `f\/`, `"g:[h]"`, `"\/"`, "'i:{j}'", "k'", "http://l")
	}
	if depth == 0 || random.IntN(4) == 0 {
		return scalar()
	}
	items, brackets := make([]string, random.IntN(3)), pick("[]", "{}", "{}")
	for i := range items {
		if brackets == "{}" || random.IntN(4) == 0 {
			items[i] = scalar() + pick(":", ":", ": ", " :", ":\n  ")
		}
		if items[i] == "" || random.IntN(4) > 0 {
			items[i] += randomFlow(random, depth-1)
		}
	}
	return brackets[:1] + strings.Join(items, pick(",", ", ", ", # m:[n\n  ")) + brackets[1:]
}

// hasValueEndingInColon finds a known difference: PyYAML refuses {a: b:}, in which the library reads the string "b:".
// That reading stays, since stacks may have been made from it.
func hasValueEndingInColon(node *yaml.Node) bool {
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue && strings.HasSuffix(child.Value, ":") || hasValueEndingInColon(child) {
			return true
		}
	}
	return false
}

func TestAccColonsAreReadAsPyYAMLReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	around := []string{"", "b: c:[d]\n", "e:{f}: g\n", "h: |\n  {i:[j]}\n", "# {k:[\n", "l: m\n  n:[o\n"}
	texts := make([]string, 10_000)
	for i := range texts {
		texts[i] = around[random.IntN(len(around))] + "a: " + randomFlow(random, 3) + "\n" + around[random.IntN(len(around))]
	}
	input, _ := json.Marshal(texts)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", composeWithPyYAML)
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	var theirs []string
	if err != nil || json.Unmarshal(output, &theirs) != nil || len(theirs) != len(texts) {
		t.Fatalf("%d results for %d texts: %v\n%s", len(theirs), len(texts), err, &stderr)
	}
	mended, refused := 0, 0
	for i, text := range texts {
		ours := ""
		root, fault := Parse(text, Pure)
		switch _, unmended := decode(text); {
		case fault != nil:
			refused++
		case theirs[i] == "" && hasValueEndingInColon(root):
			continue
		case unmended != nil:
			mended++
			fallthrough
		default:
			ours = shape(root)
		}
		if ours != theirs[i] {
			t.Errorf("%q: PyYAML reads %q, we read %q (%+v)", text, theirs[i], ours, fault)
		}
	}
	if mended < 500 || refused < 500 {
		t.Errorf("%d texts were mended and %d refused; the generator is too one-sided", mended, refused)
	}
}
