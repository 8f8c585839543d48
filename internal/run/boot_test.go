package run

import (
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// sentAt returns a status that was sent some seconds after the wait began, or before.
func sentAt(seconds time.Duration, status wire.Status) *channel.Status {
	return &channel.Status{Status: status, Reported: time.Unix(1e9, 0).Add(seconds * time.Second), Age: max(0, -seconds*time.Second)}
}

func fromAgent(instance string, result wire.CloudInitStatus) wire.Status {
	return wire.Status{InstanceID: instance, InstallID: "disk", CloudInit: &wire.CloudInit{Status: result}}
}

func fromScript(instance string, fatal bool) wire.Status {
	return wire.Status{InstanceID: instance, BootError: "broken", BootErrorFatal: fatal}
}

func TestReadiness(t *testing.T) {
	done, broken := fromAgent("a", wire.CloudInitDone), fromScript("a", true)
	for name, c := range map[string]struct {
		instance, upgrade string
		first, latest     *channel.Status
		want              readiness
	}{
		"no report":                  {"a", "", nil, nil, notYet},
		"done":                       {"A", "", nil, sentAt(5, done), ready},
		"no cloud-init":              {"a", "", nil, sentAt(5, fromAgent("", wire.CloudInitAbsent)), ready},
		"running":                    {"a", "", nil, sentAt(5, fromAgent("a", wire.CloudInitRunning)), notYet},
		"about to reboot":            {"a", "", nil, sentAt(5, wire.Status{CloudInit: done.CloudInit, ShutdownDue: true}), notYet},
		"degraded":                   {"a", "", nil, sentAt(5, fromAgent("a", wire.CloudInitDegraded)), degraded},
		"failed":                     {"", "", nil, sentAt(5, fromAgent("a", wire.CloudInitError)), cloudInitFailed},
		"an unknown result":          {"a", "", nil, sentAt(5, fromAgent("a", "other")), notYet},
		"done before a rebuild":      {"a", "", sentAt(-1, done), sentAt(-1, done), notYet},
		"done again":                 {"a", "", sentAt(-1, done), sentAt(2, done), ready},
		"the replaced one is done":   {"b", "", nil, sentAt(5, done), notYet},
		"the replaced one failed":    {"b", "", nil, sentAt(5, fromAgent("a", wire.CloudInitError)), notYet},
		"an old agent":               {"", "", nil, sentAt(5, wire.Status{AgentSHA256: "1"}), agentTooOld},
		"one that will upgrade":      {"", "2", nil, sentAt(5, wire.Status{AgentSHA256: "1"}), notYet},
		"one that could not":         {"", "2", nil, sentAt(5, wire.Status{AgentSHA256: "1", FailedUpgrade: "2"}), agentTooOld},
		"one that is told to stay":   {"", "1", nil, sentAt(5, wire.Status{AgentSHA256: "1"}), agentTooOld},
		"a download that may work":   {"a", "", nil, sentAt(5, fromScript("a", false)), notYet},
		"broken":                     {"a", "", nil, sentAt(5, broken), noAgent},
		"broken before a rebuild":    {"a", "", sentAt(-1, broken), sentAt(-1, broken), notYet},
		"still broken":               {"a", "", sentAt(-1, broken), sentAt(4, broken), noAgent},
		"the replaced one is broken": {"b", "", sentAt(-1, broken), sentAt(999, broken), notYet},
		"a nameless one is broken":   {"b", "", nil, sentAt(5, fromScript("", true)), notYet},
		"any: the first is broken":   {"", "", nil, sentAt(5, broken), noAgent},
		"any: rebuilt and broken":    {"", "", sentAt(-99, done), sentAt(5, broken), noAgent},
		"any: it may be leaving":     {"", "", sentAt(-999, broken), sentAt(60, broken), notYet},
		"any: it has a successor":    {"", "", sentAt(-1, fromAgent("b", wire.CloudInitDone)), sentAt(5, broken), notYet},
		"any: it has stayed":         {"", "", sentAt(-1, broken), sentAt(125, broken), noAgent},
	} {
		var watch bootWatch
		watch.observe(c.first)
		watch.observe(c.latest)
		if got := watch.readiness(Server{InstanceID: c.instance}, c.upgrade); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAMachineThatIsStillBootingIsGivenAsTheObstacle(t *testing.T) {
	for want, status := range map[string]wire.Status{"waiting for cloud-init": fromAgent("a", wire.CloudInitRunning), "waiting for a reboot": {ShutdownDue: true}} {
		if got := (Server{InstanceID: "a"}).obstacleIn(sentAt(0, status)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestOnlyItsOwnStatusShowsThatAServerWasRebuilt(t *testing.T) {
	for name, c := range map[string]struct {
		status *channel.Status
		want   bool
	}{
		"no status":            {nil, false},
		"the same disk":        {sentAt(0, wire.Status{InstanceID: "a", InstallID: "first"}), false},
		"another disk":         {sentAt(0, fromAgent("a", wire.CloudInitDone)), true},
		"a disk with no agent": {sentAt(0, fromScript("a", false)), true},
		"another machine":      {sentAt(0, fromAgent("b", wire.CloudInitDone)), false},
		"an old boot script":   {sentAt(0, fromScript("", false)), false},
	} {
		if got := (Server{InstanceID: "a"}).Rebuilt(c.status, "first"); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
