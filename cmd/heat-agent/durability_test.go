//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAHundredKillsNeitherRepeatNorSilenceARun(t *testing.T) {
	c, h := newNode(t)
	random := rand.New(rand.NewPCG(6, 100))
	var runs []wire.Config
	firstOpen := 0
	for range 100 {
		for firstOpen < len(runs) && len(c.writes("result/"+runs[firstOpen].ID)) > 0 {
			firstOpen++
		}
		for len(runs) < firstOpen+5 {
			id := fmt.Sprint("r", len(runs))
			runs = append(runs, c.script(id, `echo `+id+` >> "$HOST/ran"; echo `+id))
		}
		c.publish(runs...)
		// Counting requests puts the kills among the runs, however fast the machine is.
		target := len(c.seen()) + 1 + random.IntN(8)
		h.start()
		for began := time.Now(); len(c.seen()) < target && time.Since(began) < patience; {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
		h.kill()
	}
	h.once()

	starts, outcomes := map[string]int{}, map[wire.Outcome]int{}
	for _, id := range strings.Fields(h.read("ran")) {
		starts[id]++
	}
	for _, run := range runs {
		result := c.result(run.ID)
		outcomes[result.Outcome]++
		succeeded := result.ExitCode == 0 && result.Stdout == run.ID+"\n" && starts[run.ID] == 1
		interrupted := result.ExitCode != 0 && result.Outcome == wire.Interrupted && starts[run.ID] <= 1
		if reports := slices.Compact(c.writes("result/" + run.ID)); (!succeeded && !interrupted) || len(reports) != 1 {
			t.Errorf("%s started %d times and reported %q", run.ID, starts[run.ID], reports)
		}
	}
	t.Logf("outcomes: %v", outcomes)
	if outcomes[wire.Interrupted] == 0 || outcomes[""] == 0 {
		t.Error("the kills must hit some runs and spare others")
	}
	for _, status := range c.writes("status") {
		contains(t, status, c.status().InstallID, c.status().PublicKey)
	}
}

func TestAKilledAgentStopsItsScriptAndReportsHowFarItGot(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("long", hang))
	h.start().awaitFile("started")
	h.awaitFile("state/logs/latest")
	h.awaitFile("state/process.json")
	h.kill()
	status, code := h.cli("status")
	contains(t, status, "not running", "interrupted")
	equal(t, "exit code of status", code, exitNotRunning)

	c.fail("document", http.StatusNotFound) // the report needs no document
	h.start()
	result := c.result("long")
	equal(t, "outcome", result.Outcome, wire.Interrupted)
	equal(t, "output so far", result.Stderr, "halfway\n")
	if stat, _ := os.ReadFile("/proc/" + strings.TrimSpace(h.read("started")) + "/stat"); len(stat) > 0 && !strings.Contains(string(stat), ") Z ") {
		t.Errorf("the script still runs: %s", stat)
	}
	left, _ := os.ReadDir(h.path("state/work"))
	equal(t, "work directories left", len(left), 0)
}

func TestAStoppedAgentReportsBeforeItEnds(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("long", hang), c.counted("next"))
	h.start().awaitFile("started")
	h.stop()
	equal(t, "outcome", c.result("long").Outcome, wire.Interrupted)
	equal(t, "reports of the next run", len(c.writes("result/next")), 0)
	h.once()
	equal(t, "runs", h.read("ran"), "next\n")
}

func TestAResultWaitsThroughAnOutage(t *testing.T) {
	c, h := newNode(t)
	faults := map[string]int{"reset": reset, "down": 503, "busy": 429, "refused": 401, "gone": 404, "moved": 302}
	var runs []wire.Config
	for id, status := range faults {
		c.fail("result/"+id, status)
		runs = append(runs, c.script(id, `echo `+id+` | tee -a "$HOST/ran"`))
	}
	c.publish(append(runs, c.counted("last"))...)
	h.start()
	c.result("last")
	h.awaitStatus(`the result of "name-down" is not delivered`)
	h.kill()

	c.publish()
	h.start()
	for id := range faults {
		c.awaitMore("PUT result/"+id, 1)
		c.fail("result/"+id, 0)
	}
	for id := range faults {
		equal(t, "stdout", c.result(id).Stdout, id+"\n")
	}
	equal(t, "runs", len(strings.Fields(h.read("ran"))), len(faults)+1)
}

func TestAnExpiredResultURLIsReportedAsExpired(t *testing.T) {
	c, h := newNode(t)
	c.fail("result/late", http.StatusUnauthorized)
	c.publish(c.script("late", "echo kept", wire.TextInput(wire.InputSignalID, strings.Replace(c.url("result/late"), "4000000000", "1000000000", 1))))
	output, code := h.cli("run", "--once")
	equal(t, "exit code", code, exitFailure)
	contains(t, output, "expired at 2001-09-09T01:46:40Z")
	h.once()
	equal(t, "attempts", c.count("PUT result/late"), 1)
	log, _ := h.cli("logs", "name-late")
	contains(t, log, "kept\n", "result not delivered", "expired")
}

func TestALateSignalDoesNotEndTheResourcesNextRun(t *testing.T) {
	c, h := newNode(t)
	viaCFN := func(id string) wire.Config {
		return c.counted(id, wire.TextInput(wire.InputSignalVerb, http.MethodPost), wire.TextInput(wire.InputStackID, "s/1"), wire.TextInput(wire.InputResourceName, "r"))
	}
	c.fail("result/old", http.StatusServiceUnavailable)
	c.publish(viaCFN("old"))
	h.start()
	c.awaitMore("POST result/old", 1)
	h.kill()
	c.publish(viaCFN("new"))
	c.fail("result/old", 0)
	h.start().awaitStatus("a later run has taken its place")
	c.result("new")
	equal(t, "late signals", len(c.writes("result/old")), 0)
}

func TestACopiedDiskDoesNotAnswerForTheOriginal(t *testing.T) {
	c, h := newNode(t)
	h.write("instance-id", "original")
	c.publish(c.script("long", hang, wire.TextInput(wire.InputInstanceID, "original")))
	h.start().awaitFile("state/process.json")
	h.kill()
	h.write("instance-id", "copy")
	h.start().awaitStatus("belongs to instance original")
	equal(t, "reports", c.count("PUT result/long"), 0)
}

func TestDamagedStateIsNeitherARebuildNorASecondRun(t *testing.T) {
	each := func(change func([]byte) []byte) func(*host) {
		return func(h *host) {
			for path, content := range files(h.t, h.path("state")) {
				must(h.t, os.WriteFile(path, change([]byte(content)), 0o600))
			}
		}
	}
	damages := map[string]func(*host){
		"emptied": each(func([]byte) []byte { return nil }),
		"one bit": each(func(data []byte) []byte {
			if len(data) > 0 {
				data[len(data)/2] ^= 1
			}
			return data
		}),
		"removed": func(h *host) { must(h.t, os.RemoveAll(h.path("state"))) },
		"a file for a directory": func(h *host) {
			must(h.t, os.RemoveAll(h.path("state/runs")))
			h.write("state/runs", "x")
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			c, h := newNode(t)
			c.fail("result/unsent", http.StatusServiceUnavailable)
			runs := []wire.Config{c.counted("done"), c.counted("unsent"), c.script("running", `echo running >> "$HOST/ran"; while [ -d "$HOST" ] && echo; do sleep 0.1; done`)}
			c.publish(runs...)
			h.start().awaitFile("state/runs/done.done")
			eventually(t, "the third run", func() bool { return strings.Contains(h.read("ran"), "running") })
			h.awaitStatus("503")
			h.kill()
			installID := c.status().InstallID

			damage(h)
			c.fail("result/unsent", 0)
			c.publish(append(runs, c.counted("new"))...)
			h.once()
			equal(t, "runs", h.read("ran"), "done\nunsent\nrunning\nnew\n")
			equal(t, "reports of the finished run", len(c.writes("result/done")), 1)
			equal(t, "unsent", c.result("unsent").Outcome, wire.Interrupted)
			equal(t, "running", c.result("running").Outcome, wire.Interrupted)
			equal(t, "install id", c.status().InstallID, installID)
		})
	}
}

func TestStateRemovedUnderTheAgentIsMadeAgain(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.counted("a"))
	h.start().awaitFile("state/runs/a.done")
	before := c.status()
	must(t, os.Rename(h.path("state"), h.path("gone")))
	c.publish(c.counted("a"), c.counted("b"))
	equal(t, "exit code", c.result("b").ExitCode, 0)
	h.awaitStatus("running since")
	h.stop()
	h.once()
	equal(t, "runs", h.read("ran"), "a\nb\n")
	equal(t, "identity", c.status().InstallID+c.status().PublicKey, before.InstallID+before.PublicKey)
}

func TestAnUpdateThatHeatReadsFromSwiftIsNotAnsweredInTheSameSecond(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.counted("a", wire.TextInput(wire.InputAction, wire.ActionUpdate), wire.TextInput(wire.InputStackID, "s/1"), wire.TextInput(wire.InputProgressURL, "")))
	published := time.Now()
	h.start()
	c.result("a")
	if taken := time.Since(published); taken < time.Second {
		t.Errorf("the result came after %s", taken)
	}
}

func TestARunThatCannotBeRecordedFailsWithoutStarting(t *testing.T) {
	c, h := newNode(t)
	h.write("state/runs/a.running.tmp/in-the-way", "")
	h.write("state/runs/a.unsent.tmp/in-the-way", "")
	c.publish(c.counted("a"))
	h.once()
	contains(t, c.result("a").Reason, "cannot write its journal")
	equal(t, "runs", h.read("ran"), "")
}

func TestARunThatFillsTheDiskIsReportedOnce(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("a", `cd "$HOST/state/runs"; mkdir -p a.unsent.tmp/in-the-way a.done.tmp/in-the-way`))
	h.once()
	h.once()
	equal(t, "reports", len(c.writes("result/a")), 1)
	equal(t, "exit code", c.result("a").ExitCode, 0)
}

const rebootOnce = `echo "attempt $deploy_attempt" | tee -a "$HOST/ran"; [ "$deploy_attempt" = 2 ] || exit 194`

func TestRebootAndGoOn(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("kernel", rebootOnce), c.counted("next"))
	h.start().awaitFile("reboots")
	h.kill()
	h.start() // only the agent has restarted, so it asks again
	eventually(t, "a second request", func() bool { return h.read("reboots") == "asked\nasked\n" })
	h.stop()
	equal(t, "reports before the reboot", len(c.writes("result/kernel")), 0)

	h.write("boot-id", "second")
	h.once()
	equal(t, "runs", h.read("ran"), "attempt 1\nattempt 2\nnext\n")
	equal(t, "stdout", c.result("kernel").Stdout, "attempt 1\nattempt 2\n")
	equal(t, "exit code", c.result("kernel").ExitCode, 0)
}

func TestACopiedDiskDoesNotGoOnWithTheOriginalsRun(t *testing.T) {
	c, h := newNode(t)
	h.write("instance-id", "original")
	c.publish(c.script("kernel", rebootOnce, wire.TextInput(wire.InputInstanceID, "original")))
	h.start().awaitFile("reboots")
	h.stop()
	h.write("boot-id", "second")
	h.write("instance-id", "copy")
	h.start().awaitStatus("belongs to instance original")
	equal(t, "runs", h.read("ran"), "attempt 1\n")
	equal(t, "reports", c.count("PUT result/kernel"), 0)
}

func TestARunGoesOnAfterItsRebootThoughAnotherCollectorFails(t *testing.T) {
	c, h := newNode(t)
	h.write(configFile, strings.Replace(c.config(), `["request"]`, `["request","local"]`, 1))
	h.write("var/lib/os-collect-config/local-data/notes", "not JSON")
	c.publish(c.script("kernel", rebootOnce), c.counted("next"))
	h.start().awaitFile("reboots")
	h.stop()
	h.write("boot-id", "second")
	_, code := h.cli("run", "--once")
	equal(t, "exit code", code, exitFailure)
	equal(t, "runs", h.read("ran"), "attempt 1\nattempt 2\nnext\n")
}

func TestRebootsAreLimited(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("loop", "exit 194"))
	for boot := 1; boot <= 10; boot++ {
		h.start()
		eventually(t, "a reboot", func() bool { return strings.Count(h.read("reboots"), "\n") == boot })
		h.stop()
		h.write("boot-id", fmt.Sprint(boot))
	}
	h.once()
	contains(t, c.result("loop").Reason, "the limit of 10")
}

func TestARebootThatDoesNotComeFailsTheRun(t *testing.T) {
	for command, reason := range map[string]string{"": "no --reboot-command", "echo not allowed; false": "not allowed", "true": "timeout of 5s"} {
		t.Run(reason, func(t *testing.T) {
			c, h := newNode(t)
			timeout := map[string]string{"true": "5"}[command]
			c.publish(c.script("kernel", "exit 194", wire.TextInput(wire.InputTimeout, timeout)))
			h.flags = []string{"--reboot-command", command}
			h.once()
			contains(t, c.result("kernel").Reason, reason)
			equal(t, "failed", c.result("kernel").ExitCode != 0, true)
		})
	}
}

func TestARunCancelledDuringItsRebootDoesNotGoOn(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.script("kernel", `echo once | tee -a "$HOST/ran"; exit 194`))
	h.start().awaitFile("reboots")
	h.stop()
	h.write("boot-id", "second")
	c.put("cancel/kernel", nil)
	c.publish()
	h.once()
	equal(t, "outcome", c.result("kernel").Outcome, wire.Cancelled)
	equal(t, "runs", h.read("ran"), "once\n")
}

// files returns the content of each regular file under dir.
func files(t testing.TB, dir string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path) // a running agent may have renamed it
			found[path] = string(data)
		}
		return nil
	}))
	return found
}
