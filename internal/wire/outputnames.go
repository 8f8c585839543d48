package wire

import (
	"regexp"
	"slices"
	"strings"
)

// MaxUndeclaredOutputs limits the outputs of a script with Extras.AnyOutputs.
const MaxUndeclaredOutputs = 1000

// resultKeys share a JSON object with the outputs: those of a Result, and those that the provider records beside them.
var resultKeys = []string{
	keyStdout, keyStderr, keyExitCode, keyOutcome, keyReason, keyInstallID, keyExact, keyLines, keyNotices, "deploy_run", "deploy_partial",
}

// IsReservedOutput reports whether a result uses the name itself. Other names may start with deploy_ too.
func IsReservedOutput(name string) bool { return slices.Contains(resultKeys, name) }

const (
	outputsVariable = `\$(?:` + InputOutputsPath + `|\{` + InputOutputsPath + `\})`
	outputSuffix    = `\.([\w.-]{1,200})`
)

// outputWrite matches > or tee, and then one whole shell word that is $heat_outputs_path.NAME. Anywhere else, as in an
// assignment or a function's argument, the script may go on to add to the name.
var outputWrite = regexp.MustCompile(`(?:>[ \t]*|\|[ \t]*tee(?: -a)? +)` +
	`(?:"` + outputsVariable + outputSuffix + `"|(?:"` + outputsVariable + `"|` + outputsVariable + `)` + outputSuffix + `)` +
	`(?:[ \t\n;&|<)]|$)`)

// OutputsNamedIn returns the outputs whose files a script names in full. Declaring them lets Heat's own agent collect them.
func OutputsNamedIn(script string) []string {
	return slices.Compact(slices.Sorted(slices.Values(outputWrites(script))))
}

// NamesAllOutputs reports whether OutputsNamedIn accounts for each use that the script makes of its outputs' path.
// Only such a script can go to a server in a Heat stack, whose agent may be Heat's own. In doubt it says no.
func NamesAllOutputs(script string) bool {
	return strings.Count(script, InputOutputsPath) == len(outputWrites(script))
}

// outputWrites leaves out reserved names, so that the script goes to an agent that can say what is wrong with them.
func outputWrites(script string) (names []string) {
	for _, match := range outputWrite.FindAllStringSubmatch(script, -1) {
		if name := match[1] + match[2]; !IsReservedOutput(name) {
			names = append(names, name)
		}
	}
	return names
}
