//go:build acceptance

package deployment_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// BenchmarkS3AgainstSwiftAPI times whole applies through both APIs of one RadosGW, in turns, and gives the medians.
// With -short there is one round, of a tenth of the files.
func BenchmarkS3AgainstSwiftAPI(b *testing.B) {
	acctest.Needs(b, acctest.RadosGW)
	rounds, many := 5, 2000
	if testing.Short() {
		rounds, many = 1, many/10
	}
	for name, files := range map[string]int{"one-change": 1, fmt.Sprint(many, "-files"): many} {
		b.Run(name, func(b *testing.B) {
			onS3, onSwift := startShipping(b, acctest.NewProjectOnS3(b)), startShipping(b, acctest.NewProject(b))
			var s3Times, swiftTimes []float64
			for range rounds {
				s3Times = append(s3Times, onS3.timeNewContent(files))
				swiftTimes = append(swiftTimes, onSwift.timeNewContent(files))
			}
			slices.Sort(s3Times)
			slices.Sort(swiftTimes)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(s3Times[rounds/2], "s3-s")
			b.ReportMetric(swiftTimes[rounds/2], "swift-s")
			b.ReportMetric(s3Times[rounds/2]/swiftTimes[rounds/2], "times-swift")
		})
	}
}

// startShipping returns a shipment without SSH, whose deployment exists.
func startShipping(b *testing.B, project *acctest.Project) shipment {
	made := project.NewNode("bench")
	s := shipment{b: b, source: b.TempDir(), ourDir: filepath.Join(b.TempDir(), "app"), ours: project.Workspace()}
	s.agent = acctest.StartAgent(b, made.AgentConfig, "")
	s.ours.Write(fmt.Sprintf(`resource "heat_software_deployment" "app" {
  name      = "app"
  server_id = %q
  files     = { %q = { source = %q } }
}`, made.ID, s.ourDir, s.source))
	b.Cleanup(func() { s.ours.Destroy() }) // the lab's store has little room
	s.timeNewContent(1)
	return s
}

func (s shipment) timeNewContent(files int) (seconds float64) {
	s.write(files, 4000)
	start := time.Now()
	s.ours.Apply()
	seconds = time.Since(start).Seconds()
	if s.digestOf(s.ourDir) != s.digestOf(s.source) {
		s.b.Fatal("the files have not arrived")
	}
	return seconds
}
