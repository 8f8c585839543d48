//go:build acceptance

package stack_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkStack times a whole `terraform apply`, its plan and preview included, beside `openstack stack ... --wait`.
func BenchmarkStack(b *testing.B) {
	lab := newStackLab(b)
	lab.WriteFile("main.yaml", hotVersion+`
parameters: {value: {type: string}}
resources:
  first: {type: OS::Heat::Value, properties: {value: {get_param: value}}}
  second: {type: OS::Heat::Value, properties: {value: {get_attr: [first, value]}}}
outputs: {value: {value: {get_attr: [second, value]}}}
`)
	ours, theirs := map[string]time.Duration{}, map[string]time.Duration{}
	for round := 0; b.Loop(); round++ {
		for _, action := range []string{"create", "update"} {
			lab.Write(stackBlock(fmt.Sprintf("parameters = { value = %q }", action)))
			start := time.Now()
			lab.Apply()
			ours[action] += time.Since(start)
			lab.Expect(stackAddress, "outputs.value.value", action)

			start = time.Now()
			lab.project.OpenStack("stack", action, fmt.Sprint("baseline-", round), "--wait", "-t", filepath.Join(lab.Dir, "main.yaml"), "--parameter", "value="+action)
			theirs[action] += time.Since(start)
		}
		lab.Destroy()
	}
	b.ReportMetric(0, "ns/op")
	for action := range ours {
		b.ReportMetric(ours[action].Seconds()/float64(b.N), action+"-s")
		b.ReportMetric(theirs[action].Seconds()/float64(b.N), action+"-cli-s")
		b.ReportMetric(ours[action].Seconds()/theirs[action].Seconds(), action+"-ratio")
	}
}
