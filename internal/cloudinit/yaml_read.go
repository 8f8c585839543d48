package cloudinit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

const (
	// maxValues bounds the YAML values of a bundle, with aliases expanded.
	maxValues = 1_000_000

	misplacedTab          = "a tab outside quotes, which cloud-init's YAML reader refuses; use spaces"
	noBreakSpace          = "\u00a0"
	misplacedNoBreakSpace = "a no-break space, as web pages have, stands where YAML needs a plain space"
)

var falseSpace = regexp.MustCompile(`(?:^ *-?|[:,"'\]}|>] *)(` + tabPlaceholder + "|" + noBreakSpace + ")")

// readMapping reads a cloud-config.
func readMapping(text string, budget *int) (*yaml11.Node, error) {
	config, err := readYAML(text, budget)
	switch {
	case err != nil:
		return nil, err
	case config.Kind == yaml11.Null:
		return nil, errors.New("line 1: a cloud-config must be a mapping, and this one holds nothing; add {} or leave the part out")
	case config.Kind == yaml11.String && strings.Contains(config.Text, ":"+noBreakSpace):
		return nil, fmt.Errorf("line %d: not valid YAML: %s", config.Line, misplacedNoBreakSpace)
	case config.Kind != yaml11.Map:
		return nil, fmt.Errorf("line %d: a cloud-config must be a mapping of keys to values, and this is %s", config.Line, config.Kind)
	}
	return config, nil
}

// readYAML accepts what PyYAML's safe loader accepts, except a key given twice, where that loader silently loses the first.
func readYAML(text string, budget *int) (*yaml11.Node, error) {
	text = mask(charset.Decode(text))
	if at := strings.IndexFunc(text, isUnprintable); at >= 0 {
		return nil, fmt.Errorf("line %d: not valid YAML: it holds a control character", lineAt(text, at))
	}
	root, fault := yaml11.Parse(text, yaml11.Pure)
	if fault != nil {
		return nil, explainSyntax(text, fault)
	}
	document, fault := yaml11.Build(root, dialect{budget: budget, anchors: map[string]*yaml.Node{}})
	if fault != nil {
		return nil, fmt.Errorf("line %d: %s", fault.Line, fault.Problem)
	}
	return document, nil
}

func isUnprintable(c rune) bool {
	return c < ' ' && c != '\n' && c != '\r' || c >= 0x7f && c < 0xa0 && c != 0x85 || c == 0xfffe || c == 0xffff
}

func explainSyntax(text string, fault *yaml11.Error) error {
	lines, index, problem := strings.SplitAfterN(text, "\n", fault.Line+1), fault.Line-1, fault.Problem
	if fault.SecondDocument {
		problem += ", and cloud-init reads none of a part that has two; make it a part of its own"
	}
	// A line with a false space reads as the start of a long value, and only the next line fails.
	for at := index; at >= max(index-1, 0); at-- {
		if match := falseSpace.FindStringSubmatch(lines[at]); match != nil {
			index, problem = at, map[string]string{tabPlaceholder: misplacedTab, noBreakSpace: misplacedNoBreakSpace}[match[1]]
			break
		}
	}
	return fmt.Errorf("line %d: not valid YAML: %s", index+1, problem)
}
