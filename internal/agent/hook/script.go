package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Script is the hook that runs a script, with the inputs in its environment.
func Script(ctx context.Context, job Job) Exit {
	script, err := hookspec.ParseScript(job.Config)
	if err != nil {
		return Failed(err)
	}
	if strings.TrimSpace(script) == "" {
		return Exit{}
	}
	job, err = job.withUserAndDir(ctx)
	if err != nil {
		return Failed(err)
	}
	env := job.BaseEnvironment()
	for _, input := range job.Inputs() {
		if job.user != nil && wire.IsCredentialInput(input.Name) {
			continue // these are the agent's, and some outlast the run
		}
		if err := env.SetInput("", input); err != nil {
			return Failed(err)
		}
	}
	env[wire.InputOutputsPath] = job.OutputsPath()

	path := filepath.Join(job.WorkDir, "script")
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		return Failed(fmt.Errorf("writing the script: %w", err))
	}
	// The kernel is not asked to execute the file: WorkDir may be mounted noexec, and a file that was just written
	// can still be open in a process that another goroutine forked (ETXTBSY).
	interpreter, args := interpreterOf(script)
	program, found := env.Find(interpreter)
	if found && filepath.Base(program) == "env" && len(args) == 1 && !strings.HasPrefix(args[0], "-") {
		interpreter = args[0]
		_, found = env.Find(interpreter)
	}
	lineEnds := describeWindowsLineEnd(script)
	switch {
	case !found && strings.ContainsAny(interpreter, " \t"):
		return Exit{Code: CodeNotFound, Reason: fmt.Sprintf("env takes %q in the script's #! line for one program's name; write env -S to give options", interpreter)}
	case !found:
		return NotInstalled(interpreter, "the script", job.BaseEnvironment())
	case lineEnds != "" && slices.Contains(shells, filepath.Base(interpreter)):
		job.note("warning: %s", lineEnds) // no refusal, as a heredoc may hold them on purpose
	}
	return job.WithOutputFiles(job.Exec(ctx, Command{Path: program, Args: append(args, path), Env: env}))
}

var shells = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}

// describeWindowsLineEnd names the first line that ends in CRLF, if any. They are converted only if the first line
// has one, and a script that was put together from parts can have them further down.
func describeWindowsLineEnd(script string) string {
	before, _, found := strings.Cut(script, "\r\n")
	if !found {
		return ""
	}
	return fmt.Sprintf("line %d of the script has a Windows line end, which becomes part of its last word; save it with LF", strings.Count(before, "\n")+1)
}

// interpreterOf reads a #! line as Linux does: a program, and the rest of the line as one argument.
// Without one, the first command that fails ends the script.
func interpreterOf(script string) (program string, args []string) {
	line := hookspec.Shebang(script)
	if line == "" {
		return "/bin/sh", []string{"-e"}
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return line[:end], []string{strings.TrimLeft(line[end:], " \t")}
	}
	return line, nil
}
