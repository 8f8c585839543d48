package main

import (
	"os"
	"slices"
	"strings"
)

// Unless told otherwise, the plugin libraries write a trace line for every attribute, which Terraform parses and throws away.
// That is about half the work of a large plan.
func init() {
	if !slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") }) {
		_ = os.Setenv("TF_LOG_SDK", "off") // a failure only costs time
	}
}
