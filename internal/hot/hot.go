// Package hot reads Heat templates and environments as Heat does, and compares them by content. It uses no network.
package hot

import "fmt"

// Limits on input. They lie well above Heat's defaults, which operators often raise.
const (
	MaxFileSize     = 8 << 20  // bytes in one file
	MaxTreeSize     = 32 << 20 // bytes in a template with all its files
	MaxFiles        = 5000     // files in one tree
	MaxNesting      = 32       // templates within templates
	MaxDepth        = 100      // lists and maps within one document
	MaxExpandedSize = 16 << 20 // bytes in one document, once its aliases are expanded
)

// Error says what is wrong and where. File and Line are empty when they are not known.
type Error struct {
	File   string
	Line   int
	Reason string
}

func (e *Error) Error() string {
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Reason)
	case e.File != "":
		return e.File + ": " + e.Reason
	case e.Line > 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Reason)
	}
	return e.Reason
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Reason: fmt.Sprintf(format, args...)}
}
