//go:build acceptance

package hook_test

import (
	"testing"
)

func TestAccScriptRunsFromANoexecMountAsAnyUser(t *testing.T) {
	dir := t.TempDir()
	const asNobody = `mount -t tmpfs -o noexec,mode=1777 tmpfs /mnt && exec 3<"$0" &&
		TMPDIR=/mnt exec setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 "$@"`
	agent := agentProcess(t, dir, `#!/bin/sh
		test "$(id -u)" = 65534 || exit 10
		"$0"; test $? = 126`)
	agent.Path, agent.Args = "/usr/bin/unshare", append([]string{"unshare", "--mount", "sh", "-c", asNobody}, agent.Args...)
	if printed, err := agent.CombinedOutput(); err != nil {
		t.Fatalf("%v (this test needs root)\n%s", err, printed)
	}
}
