package hook

import (
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
)

// MaxListedErrors is how many errors an ErrorList shows. It only counts the rest.
const MaxListedErrors = 20

const maxErrorBytes = 1500

// ErrorList gathers a tool's errors for a Reason.
type ErrorList struct {
	hide     redact.Mask
	messages []string
	more     int
}

// NewErrorList returns an empty list that knows the job's secrets.
func (j Job) NewErrorList() *ErrorList { return &ErrorList{hide: j.Mask} }

// Len returns how many errors the list shows.
func (l *ErrorList) Len() int { return len(l.messages) }

// Add lists an error, and cuts a long one short.
func (l *ErrorList) Add(message string) {
	if len(l.messages) == MaxListedErrors {
		l.more++
		return
	}
	if len(message) > maxErrorBytes {
		message = l.hide.Text(message) // before the cut, as half of a secret would match no mask
	}
	if len(message) > maxErrorBytes {
		message = strings.ToValidUTF8(message[:maxErrorBytes], "") + " [cut]"
	}
	l.messages = append(l.messages, message)
}

func (l *ErrorList) String() string {
	var out strings.Builder
	for _, message := range l.messages {
		out.WriteString("\n- " + message)
	}
	if l.more > 0 {
		fmt.Fprintf(&out, "\n- and %d more", l.more)
	}
	return out.String()
}
