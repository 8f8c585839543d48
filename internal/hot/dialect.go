package hot

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

var (
	errNumber  = errors.New("this number cannot be sent to Heat; quote it if it is meant as text")
	errTooDeep = fmt.Errorf("lists and maps are nested deeper than the limit of %d", MaxDepth)
	// The tag is not shown, as it may be a password that starts with !.
	errUnknownTag = errors.New("a value that starts with ! is a YAML tag, and this one cannot be sent to Heat; put text in quotes, and write functions as maps")
)

// nodeCost is what a value counts towards MaxExpandedSize beside its text, so that empty values count too.
const nodeCost = 16

// dialect reads YAML as Heat does, which takes only what JSON can hold. It serves one document.
type dialect struct{ size int }

func (d *dialect) Check(source *yaml.Node, depth int) error {
	d.size += nodeCost + len(source.Value)
	switch {
	case d.size > MaxExpandedSize:
		return fmt.Errorf("with its aliases expanded, the document is larger than the limit of %d MiB", MaxExpandedSize>>20)
	case depth > MaxDepth:
		return errTooDeep
	case source.Kind == yaml.MappingNode && source.Tag != "!!map", source.Kind == yaml.SequenceNode && source.Tag != "!!seq":
		return errUnknownTag
	}
	return nil
}

func (*dialect) Scalar(source *yaml.Node, _ bool) (*yaml11.Node, error) {
	tag := "!!str"
	if source.Style == 0 {
		tag = yaml11.TagOf(source.Value)
	} else if source.Style&yaml.TaggedStyle != 0 && source.Tag != "!!timestamp" { // Heat keeps dates as text
		tag = source.Tag
	}
	scalar, ok := yaml11.Scalar(tag, source.Value)
	switch {
	case ok:
		return scalar, nil
	case tag == "!!bool":
		return nil, errors.New("!!bool takes true or false")
	case tag == "!!int" || tag == "!!float":
		return nil, errNumber
	}
	return nil, errUnknownTag
}

// Set lets the last of two equal keys win, and spells a key that is no string as JSON does.
func (*dialect) Set(mapping *yaml11.Node, _ *yaml.Node, key, value *yaml11.Node) error {
	switch key.Kind {
	case yaml11.List, yaml11.Map:
		return errors.New("a key cannot be a list or a map; quote text that starts with { or [")
	case yaml11.String:
		mapping.Set(key.Text, value)
	default:
		mapping.Set(key.JSON(), value)
	}
	return nil
}
