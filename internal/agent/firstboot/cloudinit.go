// Package firstboot reads what a machine's first boot has left: cloud-init's result and the SSH host keys.
// Its functions take the machine's root directory.
package firstboot

import (
	"encoding/json"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	runDir      = "run/cloud-init/"
	instanceDir = "var/lib/cloud/instance/"

	maxFileBytes = 4 << 20
	// These keep a Status within wire.MaxStatusBytes, even if JSON doubles every byte.
	maxMessages     = 8
	maxMessageBytes = 600
	maxOutputBytes  = 4000
)

// stage is one stage in cloud-init's status.json.
type stage struct {
	Errors []string `json:"errors"`
	// Recoverable holds messages by log level. It is nil before cloud-init 23.4.
	Recoverable map[string][]string `json:"recoverable_errors"`
}

// CloudInit returns how cloud-init has fared. crashed is asked only while it has written no result, and reports whether
// it never will.
func CloudInit(root fs.FS, crashed func() bool) *wire.CloudInit {
	if !HasBegun(root) && !exists(root, runDir+"enabled") {
		return &wire.CloudInit{Status: wire.CloudInitAbsent}
	}
	ended := func() bool { return exists(root, runDir+"result.json") }
	if !ended() && !crashed() {
		return &wire.CloudInit{Status: wire.CloudInitRunning}
	}
	var errs, warnings []string
	if !ended() { // asked again, as a failed module also fails cloud-init's service
		errs = append(errs, "cloud-init was stopped before it had finished")
	}
	stages, readable := readStages(root)
	if !readable {
		errs = append(errs, "/"+runDir+"status.json cannot be read")
	}
	log, keepsWarnings := readLog(root), false
	for _, stage := range stages {
		for _, text := range stage.Errors {
			errs = append(errs, plainError(text))
		}
		for _, level := range slices.Sorted(maps.Keys(stage.Recoverable)) {
			warnings = append(warnings, stage.Recoverable[level]...)
		}
		keepsWarnings = keepsWarnings || stage.Recoverable != nil
	}
	if !keepsWarnings {
		warnings = log.warnings()
	}
	failures := log.failures(root)
	for _, failure := range failures {
		if failure.earlierBoot {
			errs = append(errs, failure.module+": failed before the machine rebooted, and does not run again")
		}
	}
	switch {
	case len(errs) > 0:
		hide := userDataMask(root)
		return &wire.CloudInit{Status: wire.CloudInitError, Errors: fit(errs, hide), Output: lastBytes(hide(log.outputOf(failures)), maxOutputBytes)}
	case len(warnings) > 0:
		return &wire.CloudInit{Status: wire.CloudInitDegraded, Errors: fit(warnings, userDataMask(root))}
	}
	return &wire.CloudInit{Status: wire.CloudInitDone}
}

// HasBegun reports whether any stage of cloud-init has run in this boot.
func HasBegun(root fs.FS) bool { return exists(root, runDir+"status.json") }

func readStages(root fs.FS) (stages []stage, readable bool) {
	var status struct {
		V1 struct {
			Local  stage `json:"init-local"`
			Init   stage `json:"init"`
			Config stage `json:"modules-config"`
			Final  stage `json:"modules-final"`
		} `json:"v1"`
	}
	err := json.Unmarshal([]byte(read(root, runDir+"status.json")), &status)
	return []stage{status.V1.Local, status.V1.Init, status.V1.Config, status.V1.Final}, err == nil
}

var (
	// moduleError is how Python prints a module's name and its exception.
	moduleError = regexp.MustCompile(`^\('([\w-]+)', \w+\(['"](.*)['"]\)\)$`)
	// quotedCommands is the whole runcmd or bootcmd list, which cloud-init repeats if one entry is malformed.
	quotedCommands = regexp.MustCompile(`(Failed to shellify).*`)
	pythonEscapes  = strings.NewReplacer(`\nReason: -`, "", `\nStdout: -`, "", `\nStderr: -`, "", `\n`, " ", `\'`, "'", `\\`, `\`)
)

// plainError gives an error as "module: cause".
func plainError(text string) string {
	found := moduleError.FindStringSubmatch(text)
	if found != nil {
		text = found[1] + ": " + pythonEscapes.Replace(found[2])
	}
	return quotedCommands.ReplaceAllString(text, "$1 the list of commands")
}

// fit keeps only the first line of each message, since the others quote the user data.
func fit(messages []string, hide func(string) string) (kept []string) {
	for _, message := range messages {
		line, _, _ := strings.Cut(message, "\n")
		line = hide(line)
		line = strings.ToValidUTF8(line[:min(len(line), maxMessageBytes)], "")
		if !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
		if len(kept) == maxMessages {
			break
		}
	}
	return kept
}

func lastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}

func exists(root fs.FS, name string) bool {
	_, err := fs.Stat(root, name)
	return err == nil
}

// read returns nothing for a file that is missing, unreadable or too large.
func read(root fs.FS, name string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := bounded.ReadAll(file, maxFileBytes)
	return string(data)
}
