package hot

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Tree is a template with everything that it needs from disk, as Heat takes it. Templates and the environment are
// JSON, and name files by their keys in Files, which never depend on where the tree lies.
type Tree struct {
	Template    string
	Files       map[string]string
	Environment string // "" if there is none
	Warnings    []string
}

// ReadTree reads a template and its environment files, and every local file that they refer to.
func ReadTree(templatePath string, environmentPaths []string) (Tree, error) {
	if err := checkPath(templatePath); err != nil {
		return Tree{}, fmt.Errorf("path %w", err)
	}
	for i, path := range environmentPaths {
		if err := checkPath(path); err != nil {
			return Tree{}, fmt.Errorf("environment_paths[%d] %w", i, err)
		}
	}
	tree, err := readTree(templatePath, environmentPaths)
	if err != nil {
		return Tree{}, err
	}
	return tree, nil
}

func readTree(templatePath string, environmentPaths []string) (Tree, *Error) {
	r := &treeReader{
		root:     absolute(filepath.Dir(templatePath)),
		files:    map[string]string{},
		keys:     map[string]string{},
		declared: map[string]Parameter{},
	}
	template, err := r.readTop(templatePath, parseTemplate)
	if err != nil {
		return Tree{}, err
	}
	if err := r.followTemplate(templatePath, template); err != nil {
		return Tree{}, err
	}
	environments := make([]*yaml11.Node, len(environmentPaths))
	for i, path := range environmentPaths {
		environments[i], err = r.readTop(path, parseEnvironment)
		if err != nil {
			return Tree{}, err
		}
		if registry := environments[i].Get(registrySection); registry != nil {
			registry, err = r.followRegistry(path, filepath.Dir(path), registry)
			if err != nil {
				return Tree{}, err
			}
			environments[i].Set(registrySection, registry)
		}
	}

	own := Template(template.Value().(map[string]any)).Parameters()
	maps.Copy(r.declared, own)
	merged := merger{own: own, declared: r.declared, hasRemote: r.hasRemote, strategies: map[string]string{}, result: yaml11.NewMap(1)}
	for i, environment := range environments {
		if err := merged.add(environmentPaths[i], environment); err != nil {
			return Tree{}, inFile(environmentPaths[i], err)
		}
	}
	tree := Tree{Template: template.JSON(), Files: r.files, Warnings: slices.Concat(r.warnings, merged.warnings)}
	if len(merged.result.Keys) > 0 {
		tree.Environment = merged.result.JSON()
	}
	return tree, nil
}

type treeReader struct {
	root      string            // the top template's directory
	files     map[string]string // text by key
	keys      map[string]string // key by absolute path
	chain     []string          // the templates being read, outermost first
	declared  map[string]Parameter
	hasRemote bool
	count     int
	size      int
	warnings  []string
}

func inFile(path string, err *Error) *Error {
	if err != nil && err.File == "" {
		err.File = path
	}
	return err
}

// charge counts text towards the limit on the whole tree.
func (r *treeReader) charge(size int) *Error {
	r.size += size
	if r.size > MaxTreeSize {
		return errorAt(0, "the template and its files are larger than the limit of %d MiB", MaxTreeSize>>20)
	}
	return nil
}

// readTop reads a file that the user named.
func (r *treeReader) readTop(path string, parse func([]byte) (*yaml11.Node, *Error)) (*yaml11.Node, *Error) {
	data, readErr := r.read(path)
	if readErr != nil {
		return nil, &Error{File: path, Reason: readErr.Error()}
	}
	document, err := parse(data)
	if err == nil {
		err = r.charge(len(document.JSON()))
	}
	return document, inFile(path, err)
}

func (r *treeReader) read(path string) ([]byte, error) {
	r.count++
	if r.count > MaxFiles {
		return nil, fmt.Errorf("the tree has more files than the limit of %d", MaxFiles)
	}
	return readFile(path)
}

// followTemplate reads the files that a template names, and renames them in the template.
func (r *treeReader) followTemplate(path string, template *yaml11.Node) *Error {
	r.chain = append(r.chain, path)
	defer func() { r.chain = r.chain[:len(r.chain)-1] }()
	var walk func(*yaml11.Node) *Error
	walk = func(n *yaml11.Node) *Error {
		for _, item := range n.Items {
			if err := walk(item); err != nil {
				return err
			}
		}
		for _, key := range n.Keys {
			field := n.Fields[key]
			err := walk(field)
			if name, ok := field.AsString(); ok && isReference(key, name) {
				err = r.follow(filepath.Dir(path), field, key == "type")
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return inFile(path, walk(template))
}

// followRegistry does the same for a resource_registry, and returns it without its base_url.
func (r *treeReader) followRegistry(path, base string, registry *yaml11.Node) (*yaml11.Node, *Error) {
	if baseURL, ok := registry.Get("base_url").AsString(); ok {
		base = resolve(base, baseURL)
	}
	registry = registry.Filter(func(key string) bool { return key != "base_url" })
	for _, key := range registry.Keys {
		field := registry.Fields[key]
		var err *Error
		if name, ok := field.AsString(); ok && isRegistryReference(key, name) {
			err = r.follow(base, field, true)
		} else if field.Kind == yaml11.Map {
			registry.Fields[key], err = r.followRegistry(path, base, field)
		}
		if err != nil {
			return nil, inFile(path, err)
		}
	}
	return registry, nil
}

// follow reads the file that reference names, and puts the file's key in its place.
func (r *treeReader) follow(base string, reference *yaml11.Node, mustBeTemplate bool) *Error {
	name, _ := reference.AsString()
	path := resolve(base, name)
	if isRemote(path) {
		r.hasRemote, reference.Text = true, path
		return nil
	}
	location := absolute(path)
	if start := slices.IndexFunc(r.chain, func(open string) bool { return absolute(open) == location }); start >= 0 {
		return errorAt(reference.Line, "templates include each other in a cycle: %s -> %s", strings.Join(r.chain[start:], " -> "), path)
	}
	if key, done := r.keys[location]; done {
		reference.Text = key
		return nil
	}
	data, readErr := r.read(path)
	if readErr != nil {
		return errorAt(reference.Line, "cannot read %q (%s): %s", name, path, readErr)
	}
	text, err := r.content(path, data, mustBeTemplate)
	if err == nil {
		err = r.charge(max(len(text), len(data)))
	}
	if err != nil {
		if err.File == "" {
			err.Line = reference.Line
		}
		return err
	}
	key := r.newKey(location)
	r.keys[location], r.files[key], reference.Text = key, text, key
	return nil
}

// content returns what Heat gets for a file. A template that get_file names is followed too, as OS::Heat::Stack needs.
func (r *treeReader) content(path string, data []byte, mustBeTemplate bool) (string, *Error) {
	var template *yaml11.Node
	if mustBeTemplate {
		var err *Error
		template, err = parseTemplate(data)
		if err != nil {
			return "", inFile(path, err)
		}
	} else if template = asTemplate(string(data)); template == nil {
		if warning := plainTextWarning(data); warning != "" {
			r.warnings = append(r.warnings, path+": "+warning)
		}
		return plainText(data), nil
	}
	if len(r.chain) > MaxNesting {
		return "", errorAt(0, "templates are nested deeper than the limit of %d", MaxNesting)
	}
	if err := r.followTemplate(path, template); err != nil {
		return "", err
	}
	maps.Copy(r.declared, Template(template.Value().(map[string]any)).Parameters())
	return template.JSON(), nil
}

// newKey names a file by its place below the top template. One that lies elsewhere keeps only its base name.
func (r *treeReader) newKey(location string) string {
	name := "external/" + filepath.Base(location)
	if relative, err := filepath.Rel(r.root, location); err == nil && filepath.IsLocal(relative) {
		name = filepath.ToSlash(relative)
	}
	for n := 2; ; n++ {
		if _, taken := r.files[name]; !taken {
			return name
		}
		name = fmt.Sprintf("external/%d/%s", n, filepath.Base(location))
	}
}
