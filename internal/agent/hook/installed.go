package hook

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func hookDirs() []string {
	return append(filepath.SplitList(os.Getenv("HEAT_CONFIG_HOOKS")), "/usr/libexec/heat-config/hooks", "/var/lib/heat-config/hooks")
}

// runInstalledHook follows heat-config's contract: the config on standard input, the result on standard output.
func runInstalledHook(ctx context.Context, job Job) Exit {
	path, found := findHook(job.Config.Group)
	if !found {
		return noHook(job.Config.Group)
	}
	requestPath, err := job.WriteJSON("request.json", job.hookRequest())
	if err != nil {
		return Failed(err)
	}
	request, err := os.Open(requestPath)
	if err != nil {
		return Failed(err)
	}
	defer func() { _ = request.Close() }()

	reply := &reply{overflow: job.Stdout}
	exit := job.Exec(ctx, Command{Path: path, Env: job.BaseEnvironment(), Stdin: request, Stdout: reply})
	if reply.lost {
		return exit.Failing(fmt.Sprintf("the result of %s is larger than %d MiB", path, maxReplyBytes>>20))
	}
	if exit.Reason != "" && (exit.Code == CodeNotFound || exit.Code == codeCannotRun) {
		return explainFailedStart(exit, path)
	}
	before, result, hasCode := reply.split()
	_, _ = job.Stdout.Write(before)
	_, _ = io.WriteString(job.Stdout, result.Stdout)
	_, _ = io.WriteString(job.Stderr, result.Stderr)
	// The result's code beats the process's, unless the process was killed.
	if ctx.Err() == nil && exit.Reason == "" {
		if hasCode {
			exit.Code = result.ExitCode
		}
		if exit.Code != 0 { // a reason would turn a success into a failure
			exit.Reason = result.Reason
		}
	}
	exit.Outputs = map[string]json.RawMessage{}
	for _, output := range job.Config.Outputs {
		if value, given := result.Outputs[output.Name]; given {
			exit.Outputs[output.Name] = value
		}
	}
	return exit
}

// explainFailedStart gives a better reason if a byte order mark or Windows line ends kept the hook from starting.
func explainFailedStart(exit Exit, path string) Exit {
	file, err := os.Open(path)
	if err != nil {
		return exit
	}
	defer func() { _ = file.Close() }()
	switch firstLine, _ := bufio.NewReader(file).ReadSlice('\n'); {
	case charset.HasBOM(firstLine):
		exit.Reason = path + " starts with a byte order mark, which hides its #! line; save it as UTF-8 without one"
	case bytes.HasPrefix(firstLine, []byte("#!")) && bytes.HasSuffix(firstLine, []byte("\r\n")):
		exit.Reason = path + " has Windows line ends, which spoil its #! line; save it with LF"
	}
	return exit
}

func findHook(group string) (string, bool) {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, group)
	for _, dir := range hookDirs() {
		path, err := filepath.Abs(filepath.Join(dir, name))
		if info, statErr := os.Stat(path); dir != "" && err == nil && statErr == nil && !info.IsDir() {
			return path, true
		}
	}
	return "", false
}

func noHook(group string) Exit {
	known := []string{wire.GroupScript, wire.GroupPuppet, wire.GroupAnsible, wire.GroupJSONFile, wire.GroupComponent}
	for _, dir := range hookDirs() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			known = append(known, entry.Name())
		}
	}
	return Exit{Code: CodeNotFound, Reason: fmt.Sprintf("this node has no hook for group %q, built in or in %s; %s",
		group, strings.Join(hookDirs(), ", "), suggest.Hint(group, known))}
}

// hookRequest returns the config in the form that hooks for heat-config expect: no list or map is null, every input
// has a value, and that of a String is text.
func (j Job) hookRequest() any {
	config := j.Config
	config.Inputs, config.Outputs = append([]wire.Input{}, j.Inputs()...), append([]wire.Output{}, config.Outputs...)
	for i, input := range config.Inputs {
		switch {
		case input.Type == wire.TypeString || input.Type == "":
			config.Inputs[i].Type, config.Inputs[i].Value = wire.TypeString, wire.Quote(wire.Text(input.Value))
		case len(input.Value) == 0:
			config.Inputs[i].Value = json.RawMessage("null")
		}
	}
	if config.Options == nil {
		config.Options = map[string]json.RawMessage{}
	}
	return config
}
