package wire

import (
	"regexp"
	"slices"
	"strings"
)

// outputFile matches $heat_outputs_path.NAME, with or without braces and quotes, where the word ends after the name.
var outputFile = regexp.MustCompile(`\$(?:` + InputOutputsPath + `|\{` + InputOutputsPath + `\})"?\.([\w.-]+)"?(?:[\s;&|<>)]|$)`)

// OutputsNamedIn returns the outputs whose files a script names in full. Declaring them lets any agent collect them.
func OutputsNamedIn(script string) (names []string) {
	for _, match := range outputFile.FindAllStringSubmatch(script, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NamesAllOutputs reports whether OutputsNamedIn accounts for each use that the script makes of its outputs' path.
func NamesAllOutputs(script string) bool {
	return strings.Count(script, InputOutputsPath) == len(outputFile.FindAllStringIndex(script, -1))
}
