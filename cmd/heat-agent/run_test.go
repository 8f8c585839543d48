//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// hang prints, says that it has started, and stays.
const hang = `echo halfway; echo $$ >> "$HOST/started"; exec sleep 100`

func TestRunsInOrderAndOnce(t *testing.T) {
	c, h := newNode(t)
	h.write("instance-id", "i-1\n")
	h.start()
	status := c.status()
	binary, err := os.ReadFile(h.binary)
	must(t, err)
	equal(t, "digest", status.AgentSHA256, fmt.Sprintf("%x", sha256.Sum256(binary)))
	equal(t, "instance id", status.InstanceID, "i-1")

	greet := c.script("greet", `echo "hello $who"; echo oops >&2; printf 42 > "$heat_outputs_path.answer"; exit 3`, wire.TextInput("who", "private-value"))
	greet.Outputs = []wire.Output{{Name: "answer"}}
	c.publish(c.counted("z"), greet, c.counted("a"), c.counted("z"))
	result := c.result("greet")
	equal(t, "stdout", result.Stdout, "hello private-value\n")
	equal(t, "stderr", result.Stderr, "oops\n")
	equal(t, "exit code", result.ExitCode, 3)
	equal(t, "output", wire.Text(result.Outputs["answer"]), "42")
	if result.InstallID == "" || result.InstallID != status.InstallID {
		t.Errorf("the result's install id is %q, and the status's %q", result.InstallID, status.InstallID)
	}
	c.result("a")
	h.stop()
	h.once()
	equal(t, "runs", h.read("ran"), "z\na\n")
	if strings.Contains(h.log.String(), "private-value") {
		t.Error("an input's value was logged")
	}
	if seen := c.seen(); slices.Index(seen, "PUT progress/greet") > slices.Index(seen, "PUT result/greet") || c.count("PUT progress/greet") == 0 {
		t.Errorf("progress must come, and before the result: %v", seen)
	}
}

func TestAnIdlePollIsOneConditionalRequest(t *testing.T) {
	c, h := newNode(t)
	h.start()
	c.awaitMore("GET document 304", 10)
	others := slices.DeleteFunc(c.seen(), func(request string) bool { return request == "GET document 304" })
	equal(t, "other requests", strings.Join(others, ", "), "GET document, PUT status")
}

func TestNothingRunsUntilTheStatusIsAccepted(t *testing.T) {
	c, h := newNode(t)
	c.fail("status", http.StatusServiceUnavailable)
	c.publish(c.counted("a"))
	h.start()
	h.awaitStatus("503 Service Unavailable")
	c.awaitMore("PUT status", 2)
	equal(t, "runs", h.read("ran"), "")
	c.fail("status", 0)
	equal(t, "exit code", c.result("a").ExitCode, 0)
}

func TestProgressAndCancel(t *testing.T) {
	c, h := newNode(t)
	c.put("cancel/early", nil)
	c.publish(c.counted("early"), c.script("long", hang))
	h.start()
	equal(t, "outcome before the start", c.result("early").Outcome, wire.Cancelled)
	equal(t, "runs", h.read("ran"), "")

	h.awaitFile("started")
	c.fail("cancel/long", http.StatusUnauthorized)
	c.awaitMore("GET cancel/long", 1)
	await(c, "progress/long", func(p wire.Progress) bool { return p.Tail == "halfway\n" && !p.StartedAt.IsZero() })
	await(c, "status", func(s wire.Status) bool { return s.Running == "name-long" })
	h.awaitStatus("long   running")

	c.put("cancel/long", nil)
	c.fail("cancel/long", 0)
	result := c.result("long")
	equal(t, "outcome", result.Outcome, wire.Cancelled)
	equal(t, "stdout", result.Stdout, "halfway\n")
	await(c, "status", func(s wire.Status) bool { return s.Running == "" })
}

func TestTimeout(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("slow", `trap 'exit 0' TERM; sleep 100 & wait`, wire.TextInput(wire.InputTimeout, "1")))
	h.once()
	result := c.result("slow")
	equal(t, "outcome", result.Outcome, wire.TimedOut)
	equal(t, "failed", result.ExitCode != 0, true)
	contains(t, result.Reason, "timeout of 1s")
}

func TestAnUnclearCancelURLHoldsOnlyItsOwnRun(t *testing.T) {
	c, h := newNode(t)
	c.fail("cancel/unclear", http.StatusUnauthorized)
	c.publish(c.counted("unclear"), c.counted("next"))
	h.start()
	h.awaitStatus("cannot tell whether it is cancelled")
	c.result("next")
	c.fail("cancel/unclear", 0)
	c.result("unclear")
	equal(t, "runs", h.read("ran"), "next\nunclear\n")
}

func TestARunForAnotherInstanceIsLeftAlone(t *testing.T) {
	c, h := newNode(t)
	h.write("instance-id", "abc\n")
	c.publish(c.counted("theirs", wire.TextInput(wire.InputInstanceID, "xyz")), c.counted("ours", wire.TextInput(wire.InputInstanceID, "ABC")))
	h.once()
	equal(t, "runs", h.read("ran"), "ours\n")
	equal(t, "skipped", strings.Join(c.status().Skipped, ","), "theirs")
	equal(t, "requests about it", strings.Contains(strings.Join(c.seen(), " "), "theirs"), false)
	status, _ := h.cli("status")
	contains(t, status, "name-theirs: meant for instance xyz, and this is abc")
}

func TestEntriesThatCannotRun(t *testing.T) {
	c, h := newNode(t)
	record := wire.Config{ID: "record", Group: wire.GroupNone, Config: wire.Quote(`echo record >> "$HOST/ran"`)}
	ungrouped, unknown := c.counted("ungrouped"), c.counted("unknown")
	ungrouped.Group, unknown.Group = wire.GroupNone, "no-such-tool"
	oddID := c.counted("odd")
	oddID.ID = "../../odd id"
	document := encode(t, wire.Document{Deployments: []wire.Config{c.counted("malformed"), record, ungrouped, unknown, oddID}, Settings: c.settings})
	c.put("document", []byte(strings.Replace(string(document), `"outputs":null`, `"outputs":7`, 1)))
	h.once()
	equal(t, "runs", h.read("ran"), "odd\n")
	for id, reason := range map[string]string{"malformed": `"outputs" has the wrong type`, "ungrouped": "Heat::Ungrouped", "unknown": "no-such-tool"} {
		contains(t, c.result(id).Reason, reason)
		equal(t, id+" failed", c.result(id).ExitCode != 0, true)
	}
	status, _ := h.cli("status")
	equal(t, "the record is in the status", strings.Contains(status, "record"), false)
}

func TestLargeOutputKeepsItsEnd(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("loud", `yes '"é"' | head -n 2000000; echo the end; exit 5`))
	h.once()
	result := c.result("loud")
	equal(t, "exit code", result.ExitCode, 5)
	equal(t, "cut and kept", strings.HasPrefix(result.Stdout, wire.CutNotice) && strings.HasSuffix(result.Stdout, "\"é\"\nthe end\n"), true)
	equal(t, "within the limit", len(c.writes("result/loud")[0]) <= wire.MaxResultBytes, true)
	log, _ := h.cli("logs")
	equal(t, "the log is bounded", len(log) < 5<<20, true)
	contains(t, log, "the end\n", "may have lost its start")
	equal(t, "latest", strings.HasSuffix(h.read("state/logs/latest"), "the end\n"), true)
}

func TestOnlyAnErrorOutputWithContentIsSent(t *testing.T) {
	c, h := newNode(t)
	run := c.script("a", `touch "$heat_outputs_path.quiet" "$heat_outputs_path.plain"; echo broken > "$heat_outputs_path.loud"`)
	run.Outputs = []wire.Output{{Name: "loud", ErrorOutput: true}, {Name: "quiet", ErrorOutput: true}, {Name: "plain"}}
	c.publish(run)
	h.once()
	equal(t, "outputs", string(encode(t, c.result("a").Outputs)), `{"loud":"broken\n","plain":""}`)
	status, _ := h.cli("status")
	contains(t, status, `failed (error output "loud")`)
}
