//go:build linux

package upgrade

import (
	"errors"
	"testing"
)

func TestOnlyAFailedPollMakesAFailedCheckTransient(t *testing.T) {
	exited := errors.New("exit status 1")
	const prefix = "the new agent does not start: exit status 1: "
	for _, test := range []struct {
		verdict, stderr string
		transient       bool
	}{
		{VerdictPollFailed, "collector request: swift answered 503", true},
		{"", `collector "heat": missing password`, false},
		{"", "no collector is configured", false},
	} {
		err := judgeCheck(test.verdict, test.verdict+"\n"+test.stderr+"\n", exited)
		if _, transient := errors.AsType[transientError](err); transient != test.transient || err.Error() != prefix+test.stderr {
			t.Errorf("%q gives %q, transient: %t", test.stderr, err, transient)
		}
	}
	if err := judgeCheck(VerdictReady, VerdictReady+"\n", nil); err != nil {
		t.Errorf("a binary that is ready gives %v", err)
	}
}
