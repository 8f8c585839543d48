package openstack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

const (
	maxSettingsFileBytes = 4 << 20
	maxSettingsValues    = 1 << 20
	maxSettingsDepth     = 100

	// tagged is the kind of a value such as !secret. It is a fault only where it is used.
	tagged yaml11.Kind = "a YAML tag"
)

// parseCloudFile reads clouds.yaml, secure.yaml or clouds-public.yaml. Of several documents it returns the first,
// together with the fault.
func parseCloudFile(data []byte) (*yaml11.Node, *yaml11.Error) {
	text, fault := yaml11.ToUTF8(data)
	if fault != nil {
		return nil, fault
	}
	root, fault := yaml11.Parse(string(text), yaml11.PureOrC)
	switch {
	case fault == nil:
		return yaml11.Build(root, &cloudDialect{})
	case fault.SecondDocument:
		root, _ = yaml11.Parse(string(slices.Concat(bytes.SplitAfterN(text, []byte("\n"), fault.Line)[:fault.Line-1]...)), yaml11.PureOrC)
		first, _ := yaml11.Build(root, &cloudDialect{})
		return first, fault
	}
	return nil, &yaml11.Error{Line: fault.Line, Problem: fault.Explain(text)}
}

// cloudDialect keeps each scalar as it was written, so that a project named 0123 is not the number 83.
type cloudDialect struct{ values int }

func (d *cloudDialect) Check(_ *yaml.Node, depth int) error {
	if d.values++; d.values > maxSettingsValues || depth > maxSettingsDepth {
		return fmt.Errorf("with its aliases expanded, the file passes the limit of %d values or %d levels", maxSettingsValues, maxSettingsDepth)
	}
	return nil
}

func (*cloudDialect) Scalar(source *yaml.Node, isKey bool) (*yaml11.Node, error) {
	scalar := &yaml11.Node{Kind: yaml11.String, Text: source.Value}
	switch {
	case source.Tag == "!!null" && !isKey:
		return &yaml11.Node{Kind: yaml11.Null}, nil
	case !strings.HasPrefix(source.Tag, "!!"), source.Tag == "!!binary" && source.Decode(&scalar.Text) != nil:
		return &yaml11.Node{Kind: tagged}, nil
	}
	return scalar, nil
}

// Set lets the last of two equal keys win, as the Python clients do.
func (*cloudDialect) Set(mapping *yaml11.Node, _ *yaml.Node, key, value *yaml11.Node) error {
	if strings.HasPrefix(key.Text, "\u00a0") { // valid YAML, but the key is not where it seems to be
		return errors.New("this line is indented with a no-break space; use plain spaces")
	}
	mapping.Set(key.Text, value)
	return nil
}

// cloudEntry is what the files say about one cloud. Only what is asked for is checked, so that settings for other
// clouds and other programs do no harm.
type cloudEntry struct {
	// layers has the strongest first.
	layers []fileValue
	// fault is the first that was met.
	fault error
}

// fileValue is a value with the file that it came from. Its node is nil if it is absent.
type fileValue struct {
	*yaml11.Node
	path, key string
}

// field also finds a key that is written with hyphens.
func (v fileValue) field(key string) fileValue {
	node := v.Get(key)
	if node == nil {
		node = v.Get(strings.ReplaceAll(key, "_", "-"))
	}
	return fileValue{node, v.path, key}
}

func (e *cloudEntry) fail(err error) {
	if e.fault == nil {
		e.fault = err
	}
}

// failAt quotes no value, as any may be a password.
func (e *cloudEntry) failAt(path string, line int, problem string) {
	e.fail(fmt.Errorf("%s, line %d: %s", path, line, problem))
}

// is reports whether the value is there and of that kind. One of another kind is a fault.
func (e *cloudEntry) is(kind yaml11.Kind, value fileValue) bool {
	if value.IsNull() || value.Kind == kind {
		return !value.IsNull()
	}
	advice := yaml11.UnseenCause([]byte(value.Text))
	if kind == yaml11.String {
		advice = "; put it in quotes"
	}
	e.failAt(value.path, value.Line, fmt.Sprintf("%s must be %s, and is %s%s", value.key, kind, value.Kind, advice))
	return false
}

// read adds one entry of a file as the weakest layer, and returns the names of all in its section.
func (e *cloudEntry) read(path, section, name string) []string {
	data, err := bounded.ReadFile(path, maxSettingsFileBytes)
	if err != nil {
		e.fail(err)
		return nil
	}
	root, fault := parseCloudFile(data)
	entries := fileValue{root.Get(section), path, section}
	entry := fileValue{entries.Get(name), path, name}
	if fault != nil && entry.IsNull() {
		e.failAt(path, fault.Line, fault.Problem)
	}
	if !e.is(yaml11.Map, entries) {
		return nil
	}
	if e.is(yaml11.Map, entry) {
		e.layers = append(e.layers, entry)
	}
	return entries.Keys
}

// find returns the value from the strongest layer that has one of the keys.
func find(layers []fileValue, keys ...string) fileValue {
	for _, layer := range layers {
		for _, key := range keys {
			if value := layer.field(key); !value.IsNull() && (value.Kind != yaml11.String || value.Text != "") {
				return value
			}
		}
	}
	return fileValue{}
}

func (e *cloudEntry) textOf(value fileValue) string {
	if e.is(yaml11.String, value) {
		return value.Text
	}
	return ""
}

func (e *cloudEntry) text(keys ...string) string { return e.textOf(find(e.layers, keys...)) }

// auth looks directly under the cloud's name and then under "auth:", as the openstack command does.
func (e *cloudEntry) auth(keys ...string) string {
	layers := slices.Clone(e.layers)
	for _, layer := range e.layers {
		if auth := layer.field("auth"); e.is(yaml11.Map, auth) {
			layers = append(layers, auth)
		}
	}
	return e.textOf(find(layers, keys...))
}

// list takes a list, or text with commas.
func (e *cloudEntry) list(keys ...string) (items []string) {
	value := find(e.layers, keys...)
	if value.IsNull() || value.Kind != yaml11.List {
		return splitList(e.textOf(value))
	}
	for _, item := range value.Items {
		items = append(items, e.textOf(fileValue{item, value.path, "each item of " + value.key}))
	}
	return items
}

// verification reads insecure and verify. The second may also be the path of the certificate authorities.
func (e *cloudEntry) verification() (insecure *bool, authorities string) {
	value := find(e.layers, "insecure", "verify")
	if value.IsNull() {
		return nil, ""
	}
	if truth, ok := yaml11.Scalar("!!bool", value.Text); ok {
		return new((truth.Text == "true") == (value.key == "insecure")), ""
	}
	if value.key == "verify" && strings.ContainsAny(value.Text, `./\`) {
		return new(false), value.Text
	}
	e.failAt(value.path, value.Line, value.key+" must be true or false")
	return nil, ""
}

// selectRegion returns the region to use, and makes its own values the strongest layer.
func (e *cloudEntry) selectRegion(blockRegion, environmentRegion string) string {
	var only string
	var names []string
	values := map[string]fileValue{}
	for _, layer := range e.layers {
		regions := layer.field("regions")
		if !e.is(yaml11.List, regions) {
			continue
		}
		for _, item := range regions.Items {
			region := fileValue{item, layer.path, "a region"}
			if item.Kind != yaml11.Map {
				names = append(names, e.textOf(region))
				continue
			}
			name := e.textOf(region.field("name"))
			names = append(names, name)
			if values[name].IsNull() {
				values[name] = region.field("values")
			}
		}
	}
	if listed := e.list("region_name"); len(listed) == 1 {
		only = listed[0]
	} else {
		names = append(names, listed...)
	}
	region := cmp.Or(append([]string{blockRegion, only, environmentRegion}, names...)...)
	if e.is(yaml11.Map, values[region]) {
		e.layers = slices.Insert(e.layers, 0, values[region])
	}
	return region
}
