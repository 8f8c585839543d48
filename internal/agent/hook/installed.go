package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxReplyBytes limits what an installed hook prints as its result.
const maxReplyBytes = 4 << 20

func hookDirs() []string {
	return append(filepath.SplitList(os.Getenv("HEAT_CONFIG_HOOKS")), "/usr/libexec/heat-config/hooks", "/var/lib/heat-config/hooks")
}

// runInstalledHook follows heat-config's contract: the config on standard input, the result on standard output.
func runInstalledHook(ctx context.Context, job Job) Exit {
	path, found := findHook(job.Config.Group)
	if !found {
		return noHook(job.Config.Group)
	}
	requestPath, err := job.writeJSON("request.json", job.hookRequest())
	if err != nil {
		return failed(err)
	}
	request, err := os.Open(requestPath)
	if err != nil {
		return failed(err)
	}
	defer func() { _ = request.Close() }()

	reply := &reply{overflow: job.Stdout}
	exit := job.run(ctx, command{path: path, env: baseEnvironment(), stdin: request, stdout: reply})
	if reply.lost {
		return exit.failing(fmt.Sprintf("the result of %s is larger than %d MiB", path, maxReplyBytes>>20))
	}
	before, result, hasCode := splitReply(reply.held)
	_, _ = job.Stdout.Write(before)
	_, _ = io.WriteString(job.Stdout, result.Stdout)
	_, _ = io.WriteString(job.Stderr, result.Stderr)
	// The result's code beats the process's, unless the process was killed.
	if hasCode && ctx.Err() == nil && exit.Reason == "" {
		exit = Exit{Code: result.ExitCode, Reason: result.Reason}
	}
	exit.Outputs = map[string]json.RawMessage{}
	for _, output := range job.Config.Outputs {
		if value, given := result.Outputs[output.Name]; given {
			exit.Outputs[output.Name] = value
		}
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
	return Exit{Code: codeNotFound, Reason: fmt.Sprintf("this node has no hook for group %q, built in or in %s; %s",
		group, strings.Join(hookDirs(), ", "), suggest.Hint(group, known))}
}

// hookRequest is the config as stock hooks count on it: nothing is null or missing, and a String is text.
func (j Job) hookRequest() any {
	config := j.Config
	config.Inputs, config.Outputs = append([]wire.Input{}, j.inputs()...), append([]wire.Output{}, config.Outputs...)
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

// reply holds a hook's standard output until it is clear whether that is a result or plain text.
type reply struct {
	held     []byte
	overflow io.Writer
	// passing is set once there is too much to hold, and lost if that looked like a result.
	passing, lost bool
}

func (r *reply) Write(data []byte) (int, error) {
	switch {
	case r.passing:
		return r.overflow.Write(data)
	case len(r.held)+len(data) <= maxReplyBytes:
		r.held = append(r.held, data...)
	default:
		r.passing, r.lost = true, bytes.HasPrefix(bytes.TrimSpace(r.held), []byte("{"))
		_, _ = r.overflow.Write(r.held)
		r.held = nil
		return r.overflow.Write(data)
	}
	return len(data), nil
}

// splitReply finds the result in a hook's output. Some stock hooks let their commands print before it,
// so a last line with a status code counts too.
func splitReply(output []byte) (before []byte, result wire.Result, hasCode bool) {
	lastLine := bytes.LastIndexByte(bytes.TrimRight(output, " \t\r\n"), '\n') + 1
	for _, start := range []int{0, lastLine} {
		var probe struct {
			Code *json.RawMessage `json:"deploy_status_code"`
		}
		if json.Unmarshal(output[start:], &probe) == nil && (start == 0 || probe.Code != nil) && json.Unmarshal(output[start:], &result) == nil {
			return output[:start], result, probe.Code != nil
		}
	}
	return output, wire.Result{}, false
}
