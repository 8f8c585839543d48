package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"unicode/utf8"
)

const (
	// MaxReasonLength is in characters.
	MaxReasonLength = 1000
	// ReasonVariable is the environment variable that gives the reason if nothing else does.
	ReasonVariable = "HEAT_REASON"
)

// Reason returns the reason that was given, or else that of the environment.
func Reason(given string) (string, error) {
	reason := cmp.Or(given, os.Getenv(ReasonVariable))
	err := CheckReason(reason)
	switch {
	case err == nil:
		return reason, nil
	case given == "":
		return "", fmt.Errorf("%s %w", ReasonVariable, err)
	}
	return "", fmt.Errorf("the reason %w", err)
}

// CheckReason refuses what cannot be a reason.
func CheckReason(reason string) error {
	if !utf8.ValidString(reason) {
		return errors.New("is not UTF-8 text")
	}
	length := utf8.RuneCountInString(reason)
	if length > MaxReasonLength {
		return fmt.Errorf("has %d characters, and the limit is %d", length, MaxReasonLength)
	}
	return nil
}
