//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func contentDigest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// shipping makes a run one of a deployment with files. A content of "=name" stands for that input's value.
func (c *channel) shipping(run wire.Config, deployment string, extras wire.Extras, contents map[string]string, watches ...wire.Watch) wire.Config {
	downloads := wire.Downloads{}
	store := func(content string) string {
		c.put("content/"+contentDigest(content), []byte(content))
		downloads[contentDigest(content)] = c.url("content/" + contentDigest(content))
		return contentDigest(content)
	}
	manifest := wire.Manifest{OnChange: watches}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		entry := wire.FileEntry{Path: name, Kind: wire.KindFile, Mode: 0o644}
		if input, isInput := strings.CutPrefix(contents[name], "="); isInput {
			entry.Input = input
		} else {
			entry.SHA256, entry.Size = store(contents[name]), int64(len(contents[name]))
		}
		if strings.Contains(contents[name], "@password@") {
			entry.Substitute = map[string]string{"@password@": "password"}
		}
		manifest.Entries = append(manifest.Entries, entry)
	}
	if run.Delivery.DeploymentID = deployment; len(contents) > 0 {
		extras.Files = store(string(encode(c.t, manifest)))
		c.put("downloads/"+run.ID, encode(c.t, downloads))
		run.Delivery.FilesURL = c.url("downloads/" + run.ID)
	}
	run.Group, run.Options = run.Group+wire.ExtrasSuffix, map[string]json.RawMessage{wire.OptionExtras: wire.Encode(extras)}
	return run
}

func (c *channel) succeed(run wire.Config) wire.Result {
	c.t.Helper()
	c.publish(run)
	result := c.result(run.ID)
	if result.ExitCode != 0 {
		c.t.Fatalf("%s failed: %s\n%s", run.ID, result.Reason, result.Stderr)
	}
	return result
}

var deleting = wire.TextInput(wire.InputAction, wire.ActionDelete)

func TestFilesFromCreateToDelete(t *testing.T) {
	c, h := newNode(t)
	h.write("etc/app.conf", "original")
	h.start()
	shipped := map[string]string{h.path("etc/app.conf"): "new", h.path("opt/app/bin"): "program", "roles/main.yml": "role"}
	const script = `cat "$HOST/etc/app.conf" "$heat_files_path/roles/main.yml"`
	equal(t, "stdout", c.succeed(c.shipping(c.script("create", script), "app", wire.Extras{}, shipped)).Stdout, "newrole")

	c.publish(c.shipping(c.script("refused", "exit 1", deleting), "app", wire.Extras{}, shipped))
	equal(t, "exit code", c.result("refused").ExitCode, 1)
	equal(t, "stdout", c.succeed(c.shipping(c.script("delete", script, deleting), "app", wire.Extras{}, shipped)).Stdout, "newrole")
	equal(t, "downloads of the relative file", c.count("GET content/"+contentDigest("role")), 1)
	equal(t, "the file that was there", h.read("etc/app.conf"), "original")
	_, err := os.Stat(h.path("opt"))
	equal(t, "the parents are gone", os.IsNotExist(err), true)
	equal(t, "files left in the state", len(files(t, h.path("state/files")))+len(files(t, h.path("state/work"))), 0)

	fromAStack := c.shipping(c.counted("stack"), "", wire.Extras{}, shipped)
	fromAStack.Delivery.FilesURL = ""
	c.publish(fromAStack)
	contains(t, c.result("stack").Reason, "the config has files", "heat_node")
	equal(t, "runs", h.read("ran"), "")
}

func TestASecretFileLeavesNoOtherTrace(t *testing.T) {
	c, h, memory := newSecretNode(t)
	run := c.shipping(c.script("a", `wc -c < "$heat_files_path/token"; realpath "$heat_files_path/token"`), "app",
		wire.Extras{Check: `env; cat "$HOST/token"; false`, CheckSeconds: 1}, map[string]string{h.path("token"): "=password", "token": "=password"})
	contains(t, c.succeed(c.sealed(run, "password", secret)).Stdout, "30\n"+memory)
	equal(t, "the file", h.read("token"), secret)
	equal(t, "drift", c.awaitDrift("app", "a", "check"), "check failed with exit code 1")
	c.succeed(c.shipping(c.script("b", "true"), "neighbour", wire.Extras{Check: `cat "$HOST/token"; false`, CheckSeconds: 1}, nil))
	c.awaitDrift("neighbour", "b", "***")
	h.stop()
	everything := files(t, h.path("state"))
	everything["status"] = strings.Join(c.writes("status"), "")
	for place, content := range everything {
		if strings.Contains(content, "battery-staple") || strings.Contains(content, contentDigest(secret)) || strings.Contains(content, "temp_url_sig") {
			t.Errorf("%s holds the secret, its digest or a signed URL", place)
		}
	}
}

func TestAnotherUserReadsItsFilesAndRunsItsCheck(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a script as another user")
	}
	c, _, memory := newSecretNode(t)
	must(t, os.Chmod(memory, 0o711))
	extras := wire.Extras{RunAs: "nobody", WorkingDir: "sub", Check: `[ "$(id -un)" = nobody ] && exit 7`, CheckSeconds: 1}
	for id, size := range map[string]int{"small": 1, "large": 17 << 20} {
		run := c.shipping(c.script(id, `wc -c < token; wc -c < data`), "app", extras,
			map[string]string{"sub/token": "=password", "sub/data": strings.Repeat("x", size)})
		equal(t, "stdout", c.succeed(c.sealed(run, "password", secret)).Stdout, fmt.Sprintf("30\n%d\n", size))
		c.awaitDrift("app", id, "exit code 7")
		equal(t, "files in memory", len(files(t, memory)), 0)
	}
}

func TestAResumedRunKeepsWhatItsScriptDid(t *testing.T) {
	c, h := newNode(t)
	const script = `cat "$heat_files_path/a"; echo " $deploy_attempt" >> "$HOST/conf"; [ "$deploy_attempt" = 2 ] || exit 194`
	c.publish(c.shipping(c.script("a", script), "app", wire.Extras{}, map[string]string{h.path("conf"): "shipped", "a": "relative "}))
	h.start().awaitFile("reboots")
	h.stop()
	h.write("boot-id", "second")
	h.once()
	equal(t, "stdout", c.result("a").Stdout, "relative relative ")
	equal(t, "the file", h.read("conf"), "shipped 1\n 2\n")
	equal(t, "drift", len(c.status().Drift), 0)
}

func TestKilledWhileInstalling(t *testing.T) {
	c, h := newNode(t)
	const count, rounds = 60, 12
	random := rand.New(rand.NewPCG(15, 0))
	name := func(i int) string { return fmt.Sprintf("app/%d/%d", i%5, i) }
	content := func(i int, version string) string { return strings.Repeat(fmt.Sprintln(i, version), 200) }
	for i := 0; i < count; i += 3 {
		h.write(name(i), content(i, "original"))
	}
	originals := files(t, h.path("app"))
	beginnings := func() (all string) {
		for i := range count {
			data, _ := os.ReadFile(h.path(name(i)))
			all += string(data[:min(len(data), 16)])
		}
		return all
	}
	cutShort := 0
	for round := range rounds {
		id, shipped := fmt.Sprint("round-", round), map[string]string{}
		for i := range count {
			if random.IntN(4) > 0 {
				shipped[h.path(name(i))] = content(i, id)
			}
		}
		before, listed := files(t, h.path("app")), beginnings()
		c.publish(c.shipping(c.script(id, "sleep 600"), "app", wire.Extras{}, shipped))
		h.start()
		// The kill comes during the downloads or the renames, however fast the machine is.
		requests := len(c.seen()) + 5 + random.IntN(len(shipped)-5)
		for began := time.Now(); beginnings() == listed && (round%3 > 0 || len(c.seen()) < requests); {
			if time.Since(began) > patience {
				t.Fatal("the agent installs nothing")
			}
		}
		time.Sleep(time.Duration(random.IntN(500)) * time.Microsecond)
		h.kill()
		if ledger := h.read("state/files/app.json"); strings.Contains(ledger, `"change"`) {
			cutShort++
		}
		for i := range count {
			full := h.path(name(i))
			if now := h.read(name(i)); now != before[full] && now != shipped[full] && (shipped[full] != "" || now != originals[full]) {
				t.Fatalf("round %d: %s is neither old nor new: %.40q", round, name(i), now)
			}
		}
		c.publish()
		h.once()
		must(t, filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, err error) error {
			if strings.Contains(path, "/.heat-agent-") {
				t.Errorf("round %d left %s", round, path)
			}
			return err
		}))
	}
	equal(t, "some kill came in mid-change", cutShort > 0, true)
	c.publish(c.shipping(c.script("delete", "true", deleting), "app", wire.Extras{}, nil))
	h.once()
	equal(t, "all is as at first", maps.Equal(files(t, h.path("app")), originals), true)
	equal(t, "files left in the state", len(files(t, h.path("state/files"))), 0)
}

func TestOnChangeFollowsTheHookAndFailsTheRun(t *testing.T) {
	c, h := newNode(t)
	h.start()
	run := func(id, script, command string) wire.Result {
		config := c.shipping(c.script(id, script, wire.TextInput("word", id)), "app", wire.Extras{}, map[string]string{h.path("conf"): "shipped"},
			wire.Watch{Path: h.path("conf"), Command: command})
		c.publish(config)
		return c.result(id)
	}
	equal(t, "after a failed hook", run("a", "echo hook; false", "echo no").Stdout, "hook\n")
	failed := run("b", "echo hook", `echo "$word"; exit 194`)
	equal(t, "after a hook", failed.Stdout, "hook\nb\n")
	equal(t, "exit code", failed.ExitCode, 1)
	contains(t, failed.Reason, "the on_change of "+h.path("conf")+" failed with exit code 194")
	const edit = `echo " and edited" >>"$HOST/conf"; cat "$HOST/conf"`
	equal(t, "what is owed", run("c", "true", edit).Stdout, "shipped and edited\n")
	equal(t, "drift", len(c.status().Drift), 0)
}
