// Package cloudinit renders user data, and checks that cloud-init would do with it what its author wrote.
//
// Changed user data rebuilds servers, so input that renders today must give the same bytes in every later release.
// That is why the package writes its own YAML, MIME and gzip. The checks follow cloud-init 22.4 and 25.
// Messages name parts, lines and keys, and never show a value.
package cloudinit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Limits on input, far above what any cloud takes as user data.
const (
	MaxBytes = 16 << 20 // all parts together, or one rendered object
	MaxParts = 10_000   // after splicing
	MaxDepth = 100      // of bundles in bundles, and of values in values

	maxMessages = 20
)

// Part is one entry of a user's list.
type Part struct {
	Index       int // its place in that list, for messages
	Content     string
	ContentType string // detected when empty
	Filename    string
	MergeType   string
	Unknown     bool // not known yet; the other parts are checked without it
}

// Options apply to a whole bundle. Empty means the default.
type Options struct {
	Boundary  string
	MergeType string
	Unknown   bool // one of them is not known yet
}

// Result is rendered user data.
type Result struct {
	Text     string // empty if some input is unknown
	Warnings []string
}

// leaf is a part that holds no other parts.
type leaf struct {
	Part
	label         string       // how messages name it
	droppedLines  int          // how many were tidied off its top; messages count them
	launchIndex   string       // a header of spliced parts that limits them to one server of a batch
	renders       string       // for a template, the type of its output, if that can be told
	config        *yaml11.Node // what a cloud-config holds, as far as is known
	patched       []string     // the top-level keys that a JSON patch touches
	statedDefault bool         // it was spliced in with DefaultMergeType in its header
	entries       []*leaf      // of an archive
}

// renumbered pads text from the part so that its lines have the numbers that they have in the user's file.
func (l *leaf) renumbered(text string) string { return strings.Repeat("\n", l.droppedLines) + text }

// report gathers what is wrong, so that one plan shows all of it.
type report struct {
	errors   []error
	warnings []string
}

func (r *report) fail(label string, err error) {
	if len(r.errors) < maxMessages {
		r.errors = append(r.errors, fmt.Errorf("%s: %w", label, err))
	}
}

func (r *report) warn(label, format string, args ...any) {
	if len(r.warnings) < maxMessages {
		r.warnings = append(r.warnings, label+": "+fmt.Sprintf(format, args...))
	}
}

// Multipart checks the parts and renders them as one MIME message.
func Multipart(parts []Part, options Options) (Result, error) {
	if err := options.Check(); err != nil {
		return Result{}, err
	}
	leaves, err := flatten(parts)
	if err != nil {
		return Result{}, err
	}
	leaves = tidyAll(leaves)
	if len(leaves) == 0 {
		return Result{}, errors.New("parts: give at least one part that is not empty")
	}
	boundary := cmp.Or(options.Boundary, DefaultBoundary)
	inspection := inspector{budget: maxValues}
	merged := newMerger(&inspection.report)
	complete := !options.Unknown
	for _, part := range leaves {
		complete = complete && !part.Unknown
		if !inspection.inspect(part) {
			continue
		}
		ruleKnown := part.MergeType != "" || !options.Unknown
		part.MergeType = cmp.Or(part.MergeType, options.MergeType, DefaultMergeType)
		if ruleKnown {
			merged.add(part)
		}
		if line := boundaryClash(part.Content, boundary); line > 0 && !options.Unknown {
			inspection.fail(part.label, fmt.Errorf("line %d starts with the bundle's boundary, which would cut the part short; set another boundary", part.droppedLines+line))
		}
	}
	if len(inspection.errors) > 0 {
		return Result{}, errors.Join(inspection.errors...)
	}
	putNodeFirstAmongHandlers(leaves)
	nameInOrder(leaves, &inspection.report)
	result := Result{Warnings: inspection.warnings}
	if complete {
		result.Text = writeMIME(leaves, boundary)
	}
	return result, nil
}

// Check reports an option that is not valid.
func (o Options) Check() error {
	if err := CheckBoundary(cmp.Or(o.Boundary, DefaultBoundary)); err != nil {
		return fmt.Errorf("boundary %w", err)
	}
	if err := CheckMergeType(o.MergeType); err != nil {
		return fmt.Errorf("merge_type %w", err)
	}
	return nil
}

// CheckBoundary's error continues a sentence that starts with the argument's name.
func CheckBoundary(boundary string) error {
	if !boundaryPattern.MatchString(boundary) {
		return errors.New("must be 1 to 70 letters, digits, spaces or '()+_,-./:=? and must not end with a space")
	}
	return nil
}

// CheckMergeType's error continues a sentence that starts with the argument's name.
func CheckMergeType(text string) error {
	if _, err := parseRule(text); err != nil {
		return fmt.Errorf("is not valid: %w", err)
	}
	return nil
}
