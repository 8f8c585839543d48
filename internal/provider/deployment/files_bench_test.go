//go:build acceptance

package deployment_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// shipment is a directory of random files, and two ways to get it onto this machine: a deployment with a new node and
// agent, and Terraform's file provisioner.
type shipment struct {
	b                      *testing.B
	source, ourDir, sshDir string
	ours, ssh              *acctest.Workspace
	agent                  *acctest.Agent
}

func newShipment(b *testing.B, server *acctest.SSHServer) shipment {
	project := acctest.NewProject(b)
	made := project.NewNode("bench")
	s := shipment{b, b.TempDir(), filepath.Join(b.TempDir(), "app"), b.TempDir(), project.Workspace(), acctest.NewWorkspace(b), acctest.StartAgent(b, made.AgentConfig, "")}
	s.ours.Write(fmt.Sprintf(`resource "heat_software_deployment" "app" {
  name      = "app"
  server_id = %q
  files     = { %q = { source = %q } }
}`, made.ID, s.ourDir, s.source))
	// The provisioner runs again only if something tells it that a file has changed.
	s.ssh.WriteFile("versions.tf", "")
	s.ssh.Write(fmt.Sprintf(`resource "terraform_data" "app" {
  triggers_replace = [for name in fileset(%[1]q, "**") : filesha256("%[1]s/${name}")]
  %[2]s
  provisioner "file" {
    source      = "%[1]s/"
    destination = %[3]q
  }
}`, s.source, server.Connection(), s.sshDir))
	b.Cleanup(func() { s.ours.Destroy() }) // the lab's store has little room
	b.ReportMetric(0, "ns/op")
	return s
}

// write gives the first files of the source new content, 100 to a directory.
func (s shipment) write(files int, size int64) {
	for i := range files {
		path := filepath.Join(s.source, fmt.Sprint("part-", i/100), fmt.Sprint("file-", i))
		acctest.Must(s.b, os.MkdirAll(filepath.Dir(path), 0o755))
		file, err := os.Create(path)
		acctest.Must(s.b, err)
		_, err = io.CopyN(file, rand.Reader, size)
		acctest.Must(s.b, err)
		acctest.Must(s.b, file.Close())
	}
}

func (s shipment) digestOf(dir string) string {
	digest, tree := sha256.New(), os.DirFS(dir)
	acctest.Must(s.b, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if digest.Write([]byte(path)); err != nil || entry.IsDir() {
			return err
		}
		file, err := tree.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		_, err = io.Copy(digest, file)
		return err
	}))
	return string(digest.Sum(nil))
}

type shippingCost struct {
	seconds, sshSeconds, providerMiB, terraformMiB float64
	// log is the provider's, if it was asked for.
	log string
}

// ship applies both ways, and checks that the files have arrived.
func (s shipment) ship(logged bool) (cost shippingCost) {
	ours, logPath := *s.ours, filepath.Join(s.b.TempDir(), "log")
	if logged {
		ours.Env = append([]string{"TF_LOG_PROVIDER=DEBUG", "TF_LOG_SDK=OFF", "TF_LOG_PATH=" + logPath}, ours.Env...)
	}
	cost.seconds, cost.providerMiB = s.apply(&ours, peakOfChildrenMiB)
	cost.sshSeconds, cost.terraformMiB = s.apply(s.ssh, peakMiB)
	if want := s.digestOf(s.source); s.digestOf(s.ourDir) != want || s.digestOf(s.sshDir) != want {
		s.b.Fatal("the files have not arrived")
	}
	if logged {
		log, err := os.ReadFile(logPath)
		acctest.Must(s.b, err)
		cost.log = string(log)
	}
	return cost
}

func (s shipment) apply(w *acctest.Workspace, memory func(pid int) float64) (seconds, peak float64) {
	start, process := time.Now(), w.Start("apply", "-auto-approve")
	for ; !process.Exited(); time.Sleep(20 * time.Millisecond) {
		peak = max(peak, memory(process.PID()))
	}
	seconds = time.Since(start).Seconds()
	if printed, code := process.Wait(); code != 0 || peak == 0 {
		s.b.Fatalf("terraform exited with %d, at %g MiB:\n%s", code, peak, printed)
	}
	return seconds, peak
}

func (s shipment) reportTimes(prefix string, cost shippingCost) {
	s.b.ReportMetric(cost.seconds, prefix+"s")
	s.b.ReportMetric(cost.sshSeconds, prefix+"ssh-s")
}

// peakMiB returns the peak of a process's resident memory, or 0 if it has ended.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

// BenchmarkFiles times whole applies. The case of one byte is what any apply costs. With -short, the files are a
// hundredth of their size or a tenth of their number.
func BenchmarkFiles(b *testing.B) {
	server := acctest.StartSSHServer(b)
	megabyte, hundred := int64(1_000_000), 100
	if testing.Short() {
		megabyte, hundred = megabyte/100, hundred/10
	}
	for _, size := range []int64{1, 10 * megabyte, 100 * megabyte} {
		b.Run(fmt.Sprintf("%d-bytes", size), func(b *testing.B) {
			s := newShipment(b, server)
			s.write(1, size)
			s.reportTimes("", s.ship(false))
		})
	}
	for _, files := range []int{2 * hundred, 20 * hundred} {
		b.Run(fmt.Sprintf("%d-files", files), func(b *testing.B) {
			single := newShipment(b, server)
			single.write(1, int64(files)*4000)
			baseline := single.ship(false)
			b.ReportMetric(baseline.seconds, "one-file-s")

			s := newShipment(b, server)
			s.write(files, 4000)
			cost := s.ship(false)
			s.reportTimes("", cost)
			b.ReportMetric(cost.seconds/baseline.seconds, "times-one-file")

			s.write(1, 4000)
			cost = s.ship(true)
			s.reportTimes("change-one-", cost)
			b.ReportMetric(float64(strings.Count(cost.log, "OpenStack request")), "change-one-requests")
			b.ReportMetric(uploadedFiles(b, cost.log), "change-one-files-sent")
		})
	}
	// Idle is the peak of the same process for as many files of 8 bytes.
	for _, files := range []int{1, 100 * hundred} {
		b.Run(fmt.Sprintf("memory-%d-bytes-in-%d-files", 1000*megabyte, files), func(b *testing.B) {
			s := newShipment(b, server)
			s.write(files, 8)
			idle, idleAgent := s.ship(false), peakMiB(s.agent.PID())
			s.write(files, 1000*megabyte/int64(files))
			cost := s.ship(false)
			s.reportTimes("", cost)
			b.ReportMetric(cost.providerMiB-idle.providerMiB, "provider-MiB-above-idle")
			b.ReportMetric(peakMiB(s.agent.PID())-idleAgent, "agent-MiB-above-idle")
			b.ReportMetric(cost.terraformMiB-idle.terraformMiB, "ssh-terraform-MiB-above-idle")
		})
	}
}

func uploadedFiles(b *testing.B, log string) float64 {
	found := regexp.MustCompile(`of which (\d+) were uploaded`).FindStringSubmatch(log)
	if found == nil {
		b.Fatal("the provider's log has no upload")
	}
	files, err := strconv.ParseFloat(found[1], 64)
	acctest.Must(b, err)
	return files
}
