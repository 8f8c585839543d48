package cloudinit

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
)

var (
	mimeStart = regexp.MustCompile(`(?i)^(content-(type|transfer-encoding|disposition)|mime-version|number-attachments):`)
	headerEnd = regexp.MustCompile(`(^|\n)\r?\n`)

	gzipTypes = []string{
		"application/gzip", "application/gzip-compressed", "application/gzipped", "application/x-compress",
		"application/x-compressed", "application/x-gunzip", "application/x-gzip", "application/x-gzip-compressed",
	}

	errTooLarge = fmt.Errorf("the content is over the limit of %d MiB; have the machine download large files", MaxBytes>>20)
)

// splicer replaces each bundle among the parts with the parts that it holds.
type splicer struct {
	leaves []*leaf
	bytes  int
}

func flatten(parts []Part) ([]*leaf, error) {
	var s splicer
	for _, part := range parts {
		if err := s.add(&leaf{Part: part}, fmt.Sprintf("parts[%d]", part.Index), 0); err != nil {
			return nil, err
		}
	}
	return s.leaves, nil
}

func (s *splicer) add(part *leaf, place string, depth int) error {
	part.label = place
	inner, err := s.open(part, depth)
	if err != nil {
		return fmt.Errorf("%s: %w", part.label, err)
	}
	for i, child := range inner {
		// Every bundle of ours states a rule. The default one must not beat a rule that the outer bundle sets.
		if child.MergeType == "" || child.MergeType == DefaultMergeType {
			child.statedDefault = child.MergeType != ""
			child.MergeType = part.MergeType
		}
		if err := s.add(child, fmt.Sprintf("part %d of %s", i+1, place), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// open returns the parts inside a bundle. Any other part it keeps.
func (s *splicer) open(part *leaf, depth int) ([]*leaf, error) {
	if err := part.readHeaders(); err != nil {
		return nil, err
	}
	switch {
	case s.bytes+len(part.Content) > MaxBytes:
		return nil, errTooLarge
	case depth > MaxDepth:
		return nil, fmt.Errorf("bundles are nested more than %d deep", MaxDepth)
	case len(s.leaves) == MaxParts:
		return nil, fmt.Errorf("a bundle holds at most %d parts", MaxParts)
	}
	declaredBundle := strings.HasPrefix(part.ContentType, "multipart/")
	isBundle := isMIME(part.Content)
	switch {
	case isBundle && (declaredBundle || part.ContentType == ""):
		return readMIME(trimTop(part.Content))
	case isBundle && slices.Contains(knownTypes, part.ContentType):
		return nil, fmt.Errorf("it is a MIME bundle, but its content_type is %s; remove content_type", part.ContentType)
	case declaredBundle:
		return nil, errors.New("its content_type says multipart, but it does not start with MIME headers; remove content_type")
	}
	s.bytes += len(part.Content)
	s.leaves = append(s.leaves, part)
	return nil, nil
}

// readHeaders checks and tidies what will go into MIME headers, and adds the filename to the label.
func (l *leaf) readHeaders() error {
	const longestFilename = 200
	if len(l.Filename) > longestFilename || strings.ContainsFunc(l.Filename, unicode.IsControl) {
		return fmt.Errorf("its filename must be one line of at most %d bytes", longestFilename)
	}
	if l.Filename != "" {
		l.label += fmt.Sprintf(" (%q)", l.Filename)
	}
	if err := CheckMergeType(l.MergeType); err != nil {
		return fmt.Errorf("its merge_type %w", err)
	}
	if l.ContentType == "" {
		return nil
	}
	const longestType = 255
	mediaType, _, err := mime.ParseMediaType(l.ContentType)
	if err != nil || !strings.Contains(mediaType, "/") || len(mediaType) > longestType {
		return errors.New("its content_type is not a MIME type such as text/cloud-config; remove it to have the type detected")
	}
	l.ContentType = mediaType
	if mediaType == "text/plain" || mediaType == "text/x-not-multipart" {
		l.ContentType = ""
	}
	return nil
}

func isMIME(content string) bool {
	return mimeStart.MatchString(trimTop(content))
}

// readMIME returns the decoded parts of a message, one level down.
func readMIME(message string) ([]*leaf, error) {
	header, body, err := cutHeader(message)
	if err != nil {
		return nil, err
	}
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	sections := []string{message}
	if strings.HasPrefix(mediaType, "multipart/") {
		sections, err = cutAtBoundary(body, parameters["boundary"])
		if err != nil {
			return nil, err
		}
	}
	parts := make([]*leaf, len(sections))
	room := MaxBytes
	for i, section := range sections {
		parts[i], err = readSection(section)
		if err != nil {
			return nil, fmt.Errorf("part %d of this bundle: %w", i+1, err)
		}
		room -= len(parts[i].Content)
		if room < 0 {
			return nil, errTooLarge
		}
	}
	return parts, nil
}

func cutHeader(message string) (textproto.MIMEHeader, string, error) {
	head, body := message, ""
	if end := headerEnd.FindStringIndex(message); end != nil {
		head, body = message[:end[0]], message[end[1]:]
	}
	header, err := textproto.NewReader(bufio.NewReaderSize(strings.NewReader(head+"\n\n"), 256)).ReadMIMEHeader()
	if err != nil {
		// The library's error quotes the line.
		return nil, "", errors.New("its MIME headers cannot be read; an empty line must follow them")
	}
	return header, body, nil
}

// cutAtBoundary splits as Python does. mime/multipart does not: it demands the same line end at every boundary.
func cutAtBoundary(body, boundary string) ([]string, error) {
	if boundary == "" {
		return nil, errors.New("its Content-Type header names no boundary")
	}
	var sections []string
	delimiter, start := "--"+boundary, -1
	for from := 0; len(sections) <= MaxParts; {
		at := indexAtLineStart(body, delimiter, from)
		if at < 0 {
			return nil, errors.New("the bundle lacks its closing boundary; it may have been cut short or indented")
		}
		rest, _, _ := strings.Cut(body[at+len(delimiter):], "\n")
		from = min(at+len(delimiter)+len(rest)+1, len(body))
		rest = strings.TrimRight(rest, " \t\r")
		if rest != "" && rest != "--" {
			continue
		}
		if start >= 0 {
			sections = append(sections, strings.TrimSuffix(strings.TrimSuffix(body[start:at], "\n"), "\r"))
		}
		start = from
		if rest == "--" && len(sections) == 0 {
			return nil, errors.New("the bundle holds no parts")
		}
		if rest == "--" {
			return sections, nil
		}
	}
	return nil, fmt.Errorf("a bundle holds at most %d parts", MaxParts)
}

func readSection(section string) (*leaf, error) {
	header, body, err := cutHeader(section)
	if err != nil {
		return nil, err
	}
	mediaType, typeParameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	part := &leaf{Part: Part{
		ContentType: mediaType,
		Filename:    withoutNumber(cmp.Or(disposition["filename"], typeParameters["name"])),
		MergeType:   cmp.Or(header.Get("Merge-Type"), header.Get("X-Merge-Type")),
	}}
	if index, err := strconv.Atoi(header.Get("Launch-Index")); err == nil {
		part.launchIndex = strconv.Itoa(index)
	}
	if strings.HasPrefix(mediaType, "multipart/") {
		part.Content = "Content-Type: " + header.Get("Content-Type") + "\n\n" + body
		return part, nil
	}

	var reader io.Reader = strings.NewReader(body)
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		reader = base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Join(strings.Fields(body), "")))
	case "quoted-printable":
		reader = quotedprintable.NewReader(reader)
	}
	// cloud-init drops the merge rule of a compressed part, so it is stored unpacked.
	if slices.Contains(gzipTypes, mediaType) {
		part.ContentType = ""
		reader, err = gzip.NewReader(reader)
		if err != nil {
			return nil, errors.New("it is labelled as gzip, but is not")
		}
	}
	content, err := bounded.ReadAll(reader, MaxBytes)
	if errors.Is(err, bounded.ErrTooLarge) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, errors.New("its content is not encoded as its headers say")
	}
	part.Content = string(content)
	return part, nil
}
