package hook

import (
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
)

const (
	maxListedErrors = 20
	maxErrorBytes   = 1500
)

// errorList gathers a tool's errors for a Reason.
type errorList struct {
	hide   redact.Mask
	listed []string
	more   int
}

func (l *errorList) add(message string) {
	if len(l.listed) == maxListedErrors {
		l.more++
		return
	}
	if len(message) > maxErrorBytes {
		message = l.hide.Text(message) // the caller masks whole secrets, and would miss half of one
	}
	if len(message) > maxErrorBytes {
		message = strings.ToValidUTF8(message[:maxErrorBytes], "") + " [cut]"
	}
	l.listed = append(l.listed, message)
}

func (l *errorList) String() string {
	var out strings.Builder
	for _, message := range l.listed {
		out.WriteString("\n- " + message)
	}
	if l.more > 0 {
		fmt.Fprintf(&out, "\n- and %d more", l.more)
	}
	return out.String()
}
