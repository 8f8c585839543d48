package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Explain describes an error for a user: the cause in the service's own words, then what an operator needs to find the request.
func Explain(err error) string {
	text := err.Error()
	// Go's own words for these mean nothing to a user.
	for cause, words := range map[error]string{context.DeadlineExceeded: "timed out", context.Canceled: "interrupted"} {
		if errors.Is(err, cause) {
			text = strings.ReplaceAll(text, cause.Error(), words)
		}
	}
	api, ok := errors.AsType[*APIError](err)
	if !ok {
		return text
	}
	switch {
	case IsLimit(err), IsRefusedToReader(err): // its own text says more than the status
	case api.Status == http.StatusUnauthorized:
		text += "\n\nCheck the credentials, and that the user has a role in the project."
	case api.Status == http.StatusForbidden && !api.outside:
		text += "\n\nThe user's roles in this project do not allow the request."
	case api.Status == http.StatusNotFound && !IsNotFound(api):
		text += "\n\nCheck the service's address: this reply may not be its own."
	case IsTransient(api):
		text += "\n\nThis is a fault in the cloud that may pass. Applying again is safe."
	}
	text += fmt.Sprintf("\n\nRequest: %s %s", api.Method, api.URL)
	if api.RequestID != "" {
		text += "\nRequest ID: " + api.RequestID
	}
	return text
}
