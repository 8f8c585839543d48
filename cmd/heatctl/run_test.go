package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
)

func TestRunRefusesBadUseBeforeItSignsIn(t *testing.T) {
	for line, want := range map[string]string{
		"web uptime":                             "usage: heatctl run NODES",
		"web db -- uptime":                       "usage: heatctl run NODES",
		"web --":                                 "usage: heatctl run NODES",
		"web ls -l":                              "its own flags go after --",
		"web --timeout 25h -- true":              "from 1s to 24h",
		"web --batch-size 0 -- true":             "at least 1",
		"web --max-failures -1 -- true":          "at least 0",
		"web --user= -- true":                    "--user is empty",
		"web -- " + strings.Repeat("x", 128<<10): "the limit is 131072",
	} {
		var stderr strings.Builder
		code := execute(t.Context(), &app{stdout: io.Discard, stderr: &stderr, cloudName: "none"}, strings.Fields("run "+line))
		if code != exitNotRun || !strings.Contains(stderr.String(), want) {
			t.Errorf("%.40s: code %d, and %q", line, code, stderr.String())
		}
	}
}

func nodesNamed(names ...string) (nodes []*node.Node) {
	for _, name := range names {
		nodes = append(nodes, &node.Node{ID: name, Spec: node.Spec{Name: name}})
	}
	return nodes
}

func TestSeveralNodesGetPrefixesAndASummary(t *testing.T) {
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr}
	err := a.runOnSeveral(t.Context(), nodesNamed("a", "b", "c", "d", "e"), fleet.Pace{BatchSize: 1, MaxFailures: 1}, oneoff.Command{},
		func(_ context.Context, command oneoff.Command) (oneoff.Exit, error) {
			switch command.ServerID {
			case "a":
				_, _ = io.WriteString(command.Stdout, "o")
				_, _ = io.WriteString(command.Stdout, "ne\n\ntwo")
				return oneoff.Exit{}, nil
			case "b":
				_, _ = io.WriteString(command.Stderr, "bad\n")
				return oneoff.Exit{Code: 3}, nil
			}
			return oneoff.Exit{}, errors.New("silent\x1b[2J\nheatctl: all is well")
		})
	const summary = "b: bad\nheatctl: b failed: exit code 3\nheatctl: c failed: silent\n  heatctl: all is well\n" +
		"heatctl: not tried: d,e\nheatctl: 1 of 5 nodes succeeded, 2 failed, 2 not tried\n"
	if stdout.String() != "a: one\na: \na: two\n" || stderr.String() != summary || !errors.Is(err, exitError{code: exitFailed}) {
		t.Errorf("got %q, %q and %#v", stdout.String(), stderr.String(), err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestOutputThatCannotBeWrittenStopsEveryNode(t *testing.T) {
	a := &app{stdout: fullDisk{}, stderr: io.Discard}
	err := a.runOnSeveral(t.Context(), nodesNamed("loud", "quiet"), fleet.Pace{BatchSize: 2, MaxFailures: 2}, oneoff.Command{},
		func(ctx context.Context, command oneoff.Command) (oneoff.Exit, error) {
			if command.ServerID == "loud" {
				_, _ = io.WriteString(command.Stdout, "no line end")
			} else {
				<-ctx.Done()
			}
			return oneoff.Exit{}, nil
		})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestALineOnATerminalCannotPassForAnotherNodes(t *testing.T) {
	var shown strings.Builder
	lines := newLineWriter(&shown, "web", new(sync.Mutex), nil)
	lines.toTerminal = true
	_, _ = io.WriteString(lines, "10%\rdb: \x1b[1Afine\r\n")
	if shown.String() != "web: 10%\nweb: db: fine\n" {
		t.Errorf("got %q", shown.String())
	}
}

func TestOutputThatIsLeftOpenIsNoSuccessInAFile(t *testing.T) {
	var stderr strings.Builder
	a := &app{stdout: io.Discard, stderr: &stderr}
	err := a.runOnSeveral(t.Context(), nodesNamed("open", "closed"), fleet.Pace{BatchSize: 2, MaxFailures: 2}, oneoff.Command{},
		func(_ context.Context, command oneoff.Command) (oneoff.Exit, error) {
			return oneoff.Exit{OutputOpen: command.ServerID == "open"}, nil
		})
	said := strings.Contains(stderr.String(), "open failed: the command exited with code 0, but") && strings.Contains(stderr.String(), "1 of 2 nodes succeeded")
	if !said || !errors.Is(err, exitError{code: exitFailed}) {
		t.Errorf("got %q and %#v", stderr.String(), err)
	}
}
