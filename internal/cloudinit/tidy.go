package cloudinit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// yamlFiller is a line that adds nothing to a YAML document.
const yamlFiller = `[ \t]*(?:---|%YAML 1\.[12])?[ \t]*(?:#[^\r\n\x{85}\x{2028}\x{2029}]*)?`

var (
	fillerLine       = regexp.MustCompile(`^` + yamlFiller + `\r?\n$`)
	emptyCloudConfig = regexp.MustCompile(`^#cloud-config[ \t]*(?:[\r\n]` + yamlFiller + `)*$`)
)

// tidyAll repairs the parts that would fail only for how their files were saved, and leaves out the empty ones.
func tidyAll(parts []*leaf) []*leaf {
	for _, part := range parts {
		if utf8.ValidString(part.Content) {
			content := tidy(part.Content, part.effectiveType())
			part.droppedLines = max(0, strings.Count(part.Content, "\n")-strings.Count(content, "\n"))
			part.Content = content
		}
	}
	return slices.DeleteFunc(parts, (*leaf).isEmpty)
}

// isEmpty is false for a type of the user's own, whose handler may act on an empty part.
func (l *leaf) isEmpty() bool {
	if l.Unknown || l.ContentType != "" && !slices.Contains(knownTypes, l.ContentType) {
		return false
	}
	text := trimTop(l.Content)
	return text == "" || l.effectiveType() == typeCloudConfig && emptyCloudConfig.MatchString(text)
}

// tidy returns the clean form of content that cloud-init could not use as it is. Content that it can use keeps its
// bytes, a byte order mark or Windows line ends included, since other bytes would rebuild servers.
func tidy(content, contentType string) string {
	switch contentType {
	case "":
		if found := fromMarker(content); found != "" {
			return tidy(found, detect(found))
		}
	case typeScript, typePerBoot, typePerInstance, typePerOnce:
		if text := trimBlank(content); windowsScript.MatchString(text) {
			return text
		}
		if !strings.HasPrefix(content, "#!") || hasFatalLineEnds(content) {
			return clean(content)
		}
	case typeBoothook:
		return tidyBoothook(content)
	case typeTemplate:
		return tidyTemplate(content)
	case typeInclude, typeIncludeOnce:
		if checkInclude(content) != nil {
			return clean(content)
		}
	case typePatch:
		if charset.HasBOM(content) {
			return clean(content)
		}
	}
	return content
}

// tidyBoothook also tidies the script below the marker, which often comes from a file of its own.
func tidyBoothook(content string) string {
	if charset.HasBOM(content) || detect(content) == typeBoothook && content[0] != '#' || hasFatalLineEnds(content) {
		content = clean(content)
	}
	script, marked := strings.CutPrefix(content, boothookMarker)
	if marked && (charset.HasBOM(strings.TrimLeftFunc(script, unicode.IsSpace)) || hasFatalLineEnds(content)) {
		return boothookMarker + "\n" + clean(script)
	}
	return content
}

// tidyTemplate also tidies the text below the marker, which often comes from a file of its own.
func tidyTemplate(content string) string {
	if !strings.HasPrefix(content, "##") || !strings.Contains(content, "\n") {
		content = clean(content)
	}
	header, body, _ := strings.Cut(content, "\n")
	renders := detect(body)
	switch {
	case renders == "" && fromMarker(body) != "", charset.HasBOM(body), renders == typeScript && !strings.HasPrefix(body, "#!"):
		return strings.TrimRight(header, "\r") + "\n" + cmp.Or(fromMarker(body), clean(body))
	}
	return content
}

// fromMarker returns the clean content from its marker on, or "" if something that matters comes before one.
// Comments may stand only above YAML: above #! they make it a comment too, and the interpreter a guess.
func fromMarker(content string) string {
	content = clean(content)
	rest := content
	for line := range strings.Lines(content) {
		found := detect(line)
		if found == typeCloudConfig || found == typeArchive || found == typeTemplate || found != "" && rest == content {
			return trimBlank(rest)
		}
		if found != "" || !fillerLine.MatchString(line) {
			break
		}
		rest = rest[len(line):]
	}
	return ""
}

func clean(content string) string { return trimBlank(charset.Clean(content)) }

func trimBlank(content string) string {
	return strings.TrimLeftFunc(content, func(c rune) bool { return unicode.IsSpace(c) || string(c) == charset.BOM })
}

func hasFatalLineEnds(script string) bool {
	_, fatal := lineEndProblem(script, 0)
	return fatal
}
