package cloudinit

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

const (
	typeCloudConfig = "text/cloud-config"
	typeArchive     = "text/cloud-config-archive"
	typePatch       = "text/cloud-config-jsonp"
	typeScript      = "text/x-shellscript"
	typePerBoot     = "text/x-shellscript-per-boot"
	typePerInstance = "text/x-shellscript-per-instance"
	typePerOnce     = "text/x-shellscript-per-once"
	typeBoothook    = "text/cloud-boothook"
	typeInclude     = "text/x-include-url"
	typeIncludeOnce = "text/x-include-once-url"
	typeHandler     = "text/part-handler"
	typeTemplate    = "text/jinja2"
)

const boothookMarker = "#cloud-boothook"

var knownTypes = []string{
	typeCloudConfig, typeArchive, typePatch, typeScript, typePerBoot, typePerInstance, typePerOnce,
	typeBoothook, typeInclude, typeIncludeOnce, typeHandler, typeTemplate,
}

// markers are the first lines that cloud-init knows, each above any that is a prefix of it.
var markers = []struct{ text, contentType string }{
	{"#cloud-config-archive", typeArchive},
	{"#cloud-config-jsonp", typePatch},
	{"#cloud-config", typeCloudConfig},
	{boothookMarker, typeBoothook},
	{"#include-once", typeIncludeOnce},
	{"#include", typeInclude},
	{"#part-handler", typeHandler},
	{"## template: jinja", typeTemplate},
	{"#!", typeScript},
}

var (
	templateMarker = regexp.MustCompile(`(?i)^##[ \t]*template:[ \t]*jinja`)
	uuidPattern    = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	pathPattern    = regexp.MustCompile(`^[\w./\\:-]+\.(ya?ml|sh|cfg|txt|tpl|tftpl)$`)
	yamlStart      = regexp.MustCompile(`(?m)\A(?:(?:#.*|---\s*|\s*)\n)*(?:\{\s*)?"?[\w-]+"?:(\s|$|["\[{])`)
)

// trimTop drops what editors and heredocs leave above the first line. It converts no UTF-16, as cloud-init does not.
func trimTop(content string) string {
	return strings.TrimLeftFunc(strings.TrimPrefix(content, charset.BOM), unicode.IsSpace)
}

// detect returns the type that the first line gives, or "".
func detect(content string) string {
	content = trimTop(content)
	for _, marker := range markers {
		if len(content) >= len(marker.text) && strings.EqualFold(content[:len(marker.text)], marker.text) {
			return marker.contentType
		}
	}
	if templateMarker.MatchString(content) {
		return typeTemplate
	}
	return ""
}

// effectiveType is the type that cloud-init uses. It believes the first line over text/x-shellscript.
func (l *leaf) effectiveType() string {
	if l.ContentType == "" || l.ContentType == typeScript {
		return cmp.Or(detect(l.Content), l.ContentType)
	}
	return l.ContentType
}

// mayBe reports whether the part has this type, or is a template whose output may have it.
func (l *leaf) mayBe(contentType string) bool {
	return l.ContentType == contentType || l.ContentType == typeTemplate && (l.renders == contentType || l.renders == "")
}

// explainIgnored says why no type could be detected, and what would probably mend that.
func explainIgnored(content string) error {
	return errors.New("cloud-init would ignore it: " + likelyCause(content))
}

func likelyCause(content string) string {
	const linesSearched = 20
	text := strings.TrimSpace(trimTop(content))
	switch {
	case strings.Contains(text[:min(len(text), 8)], "\x00"):
		return "it looks like UTF-16; save the file as UTF-8"
	case strings.HasPrefix(text, "\u00ef\u00bb\u00bf") || charset.HasBOM(text):
		return "it starts with a repeated or garbled byte order mark (BOM); save the file as UTF-8 without one"
	case looksEncoded(text):
		return "it is base64 or gzip+base64, and parts must be plain text; pass rendered, file() or an encoding of \"none\", and encode only the finished bundle"
	case uuidPattern.MatchString(text):
		return "it is an id, not content; in heat_multipart_mime, write { config_id = ... }"
	case pathPattern.MatchString(text):
		return "it is a file's name, not its content; read it with file()"
	case strings.HasPrefix(text, typeScript):
		return "its first line is a MIME type; move that to content_type and start the script with #!"
	}
	lines := strings.SplitN(text, "\n", linesSearched+1)
	if lines[0] != "" && lines[0][0] == '#' {
		texts := make([]string, len(markers))
		for i, marker := range markers {
			texts[i] = marker.text
		}
		if nearest := suggest.Nearest(strings.TrimSpace(lines[0]), texts); nearest != "" {
			return fmt.Sprintf("its first line is not one that cloud-init knows; did you mean %q?", nearest)
		}
	}
	firstLine := lineAt(content, len(content)-len(trimTop(content)))
	for i, line := range lines[:min(len(lines), linesSearched)] {
		if found := detect(line); found != "" && line[0] == '#' {
			return fmt.Sprintf("the marker of a %s part is on line %d; move it to the first line", found, firstLine+i)
		}
	}
	if yamlStart.MatchString(text) {
		return `it looks like YAML; add "#cloud-config" as its first line`
	}
	return `its first line names no type; start a script with "#!/bin/sh" and YAML with "#cloud-config", or set content_type`
}

func looksEncoded(text string) bool {
	const sample = 32
	head := text[:min(len(text), sample)]
	decoded, err := base64.StdEncoding.DecodeString(head)
	return err == nil && (strings.HasPrefix(head, "H4sI") || detect(string(decoded)) != "" || isMIME(string(decoded)))
}

// checkFirstBytes requires the marker at the very start, as the kernel and some of cloud-init's handlers do.
// Only an entry of an archive can still have something before it, as those are not tidied.
func checkFirstBytes(content, marker string) error {
	switch {
	case strings.HasPrefix(content, marker):
		return nil
	case charset.HasBOM(content):
		return fmt.Errorf("a byte order mark (BOM) comes before %q, so it would not run; save the file as UTF-8 without a BOM", marker)
	case strings.HasPrefix(trimTop(content), marker):
		return fmt.Errorf("blank lines or spaces come before %q, so it would not run; remove them, for example with trimspace()", marker)
	}
	return fmt.Errorf("it must start with exactly %q, or it would not run", marker)
}
