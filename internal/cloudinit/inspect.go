package cloudinit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

var (
	// cloudbase-init reads the same bundles on Windows.
	windowsScript      = regexp.MustCompile(`(?i)^(#ps1|rem cmd|<powershell>|<script>)`)
	templateExpression = regexp.MustCompile(`\{\{.*?\}\}`)
)

// inspector works out the type of each part in turn, and checks that cloud-init could use the content.
type inspector struct {
	report
	budget         int  // YAML values that may still be read
	mayHaveHandler bool // an earlier part may teach cloud-init new types
}

// inspect reports whether the part is known and sound.
func (in *inspector) inspect(part *leaf) bool {
	if part.Unknown {
		in.mayHaveHandler = true
		return false
	}
	err := in.resolveType(part)
	if err == nil {
		err = in.checkContent(part)
	}
	if err != nil {
		in.fail(part.label, err)
	}
	return err == nil
}

func (in *inspector) resolveType(part *leaf) error {
	declared, detected := part.ContentType, detect(part.Content)
	custom := declared != "" && !slices.Contains(knownTypes, declared)
	switch {
	case custom && !in.mayHaveHandler && isMisspelt(declared, detected):
		return fmt.Errorf("cloud-init would ignore it: no part handler comes before it, and its content_type %s is not one that cloud-init knows; %s",
			declared, suggest.Hint(declared, knownTypes))
	case !utf8.ValidString(part.Content) && (!custom || strings.HasPrefix(declared, "text/")):
		return errors.New("it is not UTF-8 text, which cloud-init cannot write out; save the file as UTF-8")
	case custom && !in.mayHaveHandler && detected != "":
		in.warn(part.label, "its first line is that of a %s part, but cloud-init ignores it for its content_type %s; "+
			"remove content_type unless another program reads it", detected, declared)
	case custom:
		return nil
	case trimTop(part.Content) == "":
		return errors.New("cloud-init would ignore it: it is empty")
	case declared == "" && detected == "":
		return explainIgnored(part.Content)
	case declared == "" || declared == typeScript:
		part.ContentType = part.effectiveType()
	case detected != "" && !agrees(declared, detected):
		return fmt.Errorf("its first line makes it %s, but its content_type is %s; remove content_type", detected, declared)
	}
	return nil
}

// isMisspelt tells a slip in one of cloud-init's types from a type that is meant for another reader of the bundle.
func isMisspelt(declared, detected string) bool {
	const longestSlip = 2
	nearest := suggest.Nearest(declared, knownTypes)
	if nearest == "" {
		return false
	}
	return detected != "" || levenshtein.Distance(declared, nearest, nil) <= longestSlip
}

func agrees(declared, detected string) bool {
	switch declared {
	case typePerBoot, typePerInstance, typePerOnce, typeBoothook, typeHandler:
		return detected == declared || detected == typeScript
	case typeInclude, typeIncludeOnce:
		return detected == typeInclude || detected == typeIncludeOnce
	}
	return detected == declared
}

func (in *inspector) checkContent(part *leaf) error {
	if part.ContentType == typeCloudConfig || part.ContentType == typeScript {
		if _, rest, _ := strings.Cut(trimTop(part.Content), "\n"); templateMarker.MatchString(rest) {
			return errors.New(`"## template: jinja" must be the first line, or the template is not rendered; swap the first two lines`)
		}
	}
	switch part.ContentType {
	case typeCloudConfig:
		return in.checkCloudConfig(part, part.Content)
	case typeScript, typePerBoot, typePerInstance, typePerOnce:
		return in.checkScript(part)
	case typeBoothook:
		if err := checkBoothook(part.Content); err != nil {
			return err
		}
		return in.checkLineEnds(part)
	case typeTemplate:
		return in.checkTemplate(part)
	case typeArchive:
		return in.checkArchive(part)
	case typePatch:
		return checkPatch(part)
	case typeInclude, typeIncludeOnce:
		in.mayHaveHandler = true
		return checkInclude(part.renumbered(part.Content))
	case typeHandler:
		in.mayHaveHandler = in.mayHaveHandler || !part.isNodeUserData() // which teaches cloud-init no type
		if !strings.Contains(part.Content, "list_types") || !strings.Contains(part.Content, "handle_part") {
			return errors.New("cloud-init would ignore it: a part handler must define list_types and handle_part")
		}
	}
	return nil
}

func (in *inspector) checkCloudConfig(part *leaf, text string) error {
	config, err := readMapping(part.renumbered(text), &in.budget)
	if err != nil {
		return err
	}
	part.config = config
	in.checkPythonTag(part, text)
	for _, found := range pitfallsOf(config) {
		in.warn(part.label, "line %d: %s", found.line, found.text)
	}
	return nil
}

// checkPythonTag finds the one thing that cloud-init 22.4 reads as YAML and 25 does not. Python 2 wrote it.
func (in *inspector) checkPythonTag(part *leaf, text string) {
	if at := strings.Index(text, "!!python/unicode"); at >= 0 {
		in.warn(part.label, "line %d: cloud-init 25 ignores YAML that uses the tag !!python/unicode; remove the tag", part.droppedLines+lineAt(text, at))
	}
}

func (in *inspector) checkScript(part *leaf) error {
	if windowsScript.MatchString(part.Content) {
		return nil
	}
	if err := checkFirstBytes(part.Content, "#!"); err != nil {
		return err
	}
	return in.checkLineEnds(part)
}

func (in *inspector) checkLineEnds(part *leaf) error {
	problem, fatal := lineEndProblem(part.Content, part.droppedLines)
	if fatal {
		return errors.New(problem)
	}
	if problem != "" {
		in.warn(part.label, "%s", problem)
	}
	return nil
}

// lineEndProblem finds carriage returns that would stay in a script. cloud-init converts them only if the first line has one.
func lineEndProblem(script string, linesAbove int) (problem string, fatal bool) {
	first, rest, _ := strings.Cut(script, "\n")
	if strings.Contains(strings.TrimSuffix(first, "\r"), "\r") {
		return "its lines end in a lone carriage return (CR), so it would not run; save the file with LF line ends", true
	}
	at := strings.Index(rest, "\r\n")
	if at < 0 || strings.HasSuffix(first, "\r") {
		return "", false
	}
	problem = fmt.Sprintf("line %d has a Windows line end (CRLF) but the first line does not, so cloud-init leaves the CR in the script; "+
		`use one kind throughout, for example with replace(text, "\r\n", "\n")`, linesAbove+lineAt(rest, at)+1)
	// A few may be meant, as in a here-document that writes a Windows file.
	return problem, 2*strings.Count(rest, "\r\n") > strings.Count(rest, "\n")
}

func checkBoothook(script string) error {
	if detect(script) == typeBoothook || charset.HasBOM(script) {
		if err := checkFirstBytes(script, boothookMarker); err != nil {
			return err
		}
		script = script[len(boothookMarker):]
	}
	if !strings.HasPrefix(strings.TrimLeftFunc(script, unicode.IsSpace), "#!") {
		return errors.New(`a boothook is run as a program, so it needs a line such as "#!/bin/sh" right after "#cloud-boothook"`)
	}
	return nil
}

func (in *inspector) checkTemplate(part *leaf) error {
	if err := checkFirstBytes(part.Content, "##"); err != nil {
		return err
	}
	header, body, _ := strings.Cut(part.Content, "\n")
	if strings.TrimSpace(header) != templateMarker.FindString(header) {
		return errors.New(`its first line must be "## template: jinja" and nothing else, ended by LF or CRLF`)
	}
	part.renders = detect(body)
	top := trimTop(body)
	switch {
	case charset.HasBOM(body):
		return errors.New("cloud-init would ignore it: line 2 starts with a byte order mark (BOM); save the file as UTF-8 without one")
	case part.renders == typeScript:
		if err := checkFirstBytes(body, "#!"); err != nil {
			return fmt.Errorf("below the template line, %w", err)
		}
	case part.renders == typeBoothook:
		if err := checkBoothook(body); err != nil {
			in.warn(part.label, "no release of cloud-init would run this template: %v", err)
		} else {
			in.warn(part.label, "cloud-init 22.4 ignores a boothook that is a template, and 25 runs it; check the image's release")
		}
	case part.renders == typeCloudConfig:
		// A template need not be YAML. One that is, apart from its expressions, can be checked like any other part.
		if !strings.Contains(body, "{%") && !strings.Contains(body, "{#") {
			_ = in.checkCloudConfig(part, "\n"+templateExpression.ReplaceAllString(body, expressionPlaceholder))
		}
	case !strings.HasPrefix(top, "{%") && !strings.HasPrefix(top, "{{") && !strings.HasPrefix(top, "{#"):
		return errors.New(`cloud-init would ignore it: the line after "## template: jinja" must be "#cloud-config" or start with "#!"`)
	}
	return nil
}

func (in *inspector) checkArchive(part *leaf) error {
	archive, err := readYAML(part.renumbered(part.Content), &in.budget)
	if err != nil {
		return err
	}
	if archive.Kind != yaml11.List || len(archive.Items) == 0 {
		return fmt.Errorf("line %d: an archive must be a YAML list of at least one part", archive.Line)
	}
	in.checkPythonTag(part, part.Content)
	for i, item := range archive.Items {
		entry := &leaf{label: fmt.Sprintf("entry %d of %s", i+1, part.label)}
		content := item
		if item.Kind == yaml11.Map {
			content = item.Fields["content"]
			entry.ContentType = stringField(item, "type")
			entry.MergeType = cmp.Or(stringField(item, "Merge-Type"), stringField(item, "X-Merge-Type"))
			if item.Fields["launch-index"] != nil {
				entry.launchIndex = item.Fields["launch-index"].Text
			}
		}
		part.entries = append(part.entries, entry)
		if content != nil && content.Kind == kindOther {
			continue // !!binary
		}
		if content == nil || content.Kind != yaml11.String {
			return fmt.Errorf("line %d: an entry of an archive must be a string, or a mapping with a string as its content", item.Line)
		}
		entry.Content = content.Text
		if err := entry.readHeaders(); err != nil {
			return fmt.Errorf("line %d: %w", item.Line, err)
		}
		entry.ContentType = cmp.Or(entry.ContentType, detect(entry.Content), typeCloudConfig)
		if slices.Contains([]string{typeArchive, typeInclude, typeIncludeOnce}, entry.ContentType) {
			return fmt.Errorf("line %d: cloud-init would ignore %s inside an archive; make it a part of its own", item.Line, entry.ContentType)
		}
		in.inspect(entry)
	}
	return nil
}

func checkPatch(part *leaf) error {
	const marker = "#cloud-config-jsonp"
	text := strings.TrimLeftFunc(part.Content, unicode.IsSpace)
	if detect(text) == typePatch {
		if err := checkFirstBytes(text, marker); err != nil {
			return err
		}
		text = text[len(marker):]
	}
	var operations []struct {
		Op         string
		Path, From *string
	}
	const form = `a JSON patch must be a list of objects such as {"op": "add", "path": "/hostname", "value": "web"}`
	if err := json.Unmarshal([]byte(text), &operations); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: not valid JSON", part.droppedLines+lineAt(part.Content, len(part.Content)-len(text)+max(int(syntax.Offset)-1, 0)))
		}
		return errors.New(form)
	}
	for i, operation := range operations {
		if operation.Path == nil || !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, operation.Op) {
			return fmt.Errorf("operation %d: %s", i+1, form)
		}
		for _, pointer := range []*string{operation.Path, operation.From} {
			if pointer != nil {
				key, _, _ := strings.Cut(strings.TrimPrefix(*pointer, "/"), "/")
				part.patched = append(part.patched, key)
			}
		}
	}
	return nil
}

func checkInclude(content string) error {
	if charset.HasBOM(content) {
		return checkFirstBytes(content, "#include")
	}
	urls := 0
	for i, line := range strings.Split(content, "\n") {
		for _, marker := range []string{"#include-once", "#include"} {
			if len(line) >= len(marker) && strings.EqualFold(line[:len(marker)], marker) {
				line = strings.TrimSpace(line[len(marker):])
				break
			}
		}
		url := strings.TrimSpace(line)
		switch {
		case url == "" || line[0] == '#':
		case url[0] == '#':
			return fmt.Errorf("line %d is indented, so cloud-init would take it for a URL; remove the spaces", i+1)
		default:
			urls++
		}
	}
	if urls == 0 {
		return errors.New("cloud-init would ignore it: it lists no URL")
	}
	return nil
}
