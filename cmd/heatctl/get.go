package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
)

const (
	// minFetchTimeout leaves an agent the time to see the request.
	minFetchTimeout = 10 * time.Second
	maxFetchTimeout = 7 * 24 * time.Hour
)

const getHelp = `Fetch a regular file of up to 2 GiB, which the agent reads as root. It is sealed on the way, and its digest is checked.
A log that grows meanwhile comes as it was at the start. One that is truncated or written over is an error.

LOCAL is written in one step with mode 0600, and stays as it was if anything fails. If it is a directory, the file keeps its
name. With -, the content goes to standard output as it arrives, and only the exit code says that it is whole.`

func newGetCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "get NODE:PATH LOCAL",
		Short:             "Fetch a file from a node",
		Long:              getHelp,
		Example:           "  heatctl get web-1:/var/log/syslog .\n  heatctl get web-1:/var/log/nginx/error.log - | tail",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completeSource,
	}
	timeout := command.Flags().Duration("timeout", oneoff.DefaultFetchTimeout, "the longest that the whole transfer may take")
	a.addReasonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		nodeName, remote, err := splitSource(args[0])
		if err != nil {
			return usageError(command, err)
		}
		if *timeout < minFetchTimeout || *timeout > maxFetchTimeout {
			return usageError(command, fmt.Errorf("--timeout must be from %s to %s", minFetchTimeout, maxFetchTimeout))
		}
		fetch := oneoff.Fetch{Path: remote, Timeout: *timeout}
		if args[1] == "-" {
			return a.fetchToStdout(command.Context(), nodeName, fetch)
		}
		return a.fetchToFile(command.Context(), nodeName, fetch, args[1])
	}
	return command
}

// splitSource splits at the first colon that a slash follows, as both a name and a path may hold others.
func splitSource(source string) (nodeName, remote string, err error) {
	nodeName, rest, found := strings.Cut(source, ":/")
	if !found || nodeName == "" {
		return "", "", fmt.Errorf("%q is not a node and an absolute path, such as web-1:/var/log/syslog", source)
	}
	if err := oneoff.CheckPath("/" + rest); err != nil {
		return "", "", fmt.Errorf("PATH %w", err)
	}
	return nodeName, "/" + rest, nil
}

func (a *app) completeSource(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	completions, directive := a.completeNodes(command, args, typed)
	for i := range completions {
		completions[i] += ":/"
	}
	return completions, directive | cobra.ShellCompDirectiveNoSpace
}

func (a *app) fetchToFile(ctx context.Context, nodeName string, fetch oneoff.Fetch, local string) error {
	local, err := localPath(local, fetch.Path)
	if err != nil {
		return err
	}
	draft, err := atomicfile.NewDraft(local)
	if err != nil {
		return err
	}
	defer draft.Discard()
	fetch.To = draft
	if err := a.fetch(ctx, nodeName, fetch, isTerminal(a.stderr)); err != nil {
		return err
	}
	return draft.Commit()
}

// localPath refuses what a rename would destroy although the user meant to write through it, such as /dev/null.
func localPath(local, remote string) (string, error) {
	if local == "" {
		return "", errors.New("LOCAL is empty; give a file, a directory, or - for standard output")
	}
	target, err := os.Stat(local)
	if err == nil && target.IsDir() {
		local = filepath.Join(local, path.Base(remote))
	} else if os.IsPathSeparator(local[len(local)-1]) {
		return "", fmt.Errorf("%s is not a directory", local)
	}
	existing, err := os.Lstat(local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return local, nil
	case err == nil && !existing.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file, so it is not replaced. To write through it, give - and redirect the output", local)
	}
	return local, err
}

// fetchToStdout draws a bar only beside a file, as a pager or a filter may be writing to the same terminal.
func (a *app) fetchToStdout(ctx context.Context, nodeName string, fetch oneoff.Fetch) error {
	stdout := forReader(a.stdout)
	fetch.To = stdout
	err := a.fetch(ctx, nodeName, fetch, isTerminal(a.stderr) && isRegularFile(a.stdout))
	if isClosedPipe(err) {
		return exitError{code: exitClosedPipe}
	}
	if err != nil {
		return err // a write may still be under way, so stdout is left alone
	}
	return stdout.Close()
}

func isRegularFile(stream io.Writer) bool {
	file, isFile := stream.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (a *app) fetch(ctx context.Context, nodeName string, fetch oneoff.Fetch, withBar bool) error {
	opened, err := a.signIn(ctx)
	if err != nil {
		return err
	}
	chosen, err := opened.Nodes.SelectOne(ctx, nodeName)
	if err != nil {
		return err
	}
	fetch.ServerID = chosen.ID
	if withBar {
		bar := startBar(a.stderr)
		defer bar.end()
		fetch.Progress = bar.draw
	}
	if err := oneoff.FetchFile(ctx, opened.Nodes.Channels(), fetch); err != nil {
		return fmt.Errorf("cannot fetch %s: %w", fetch.Path, err)
	}
	return nil
}
