//go:build acceptance

package node_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func portOf(server *httptest.Server) int { return server.Listener.Addr().(*net.TCPAddr).Port }

// privateStore serves the lab's object store over HTTPS, as 127.0.0.1 and store.test, under an authority of its own.
func privateStore(t *testing.T) (server *httptest.Server, authority string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	acctest.Must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "private"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		DNSNames: []string{"store.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	acctest.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", acctest.StorePort(t))})
	server = httptest.NewUnstartedServer(forward)
	forward.ErrorLog = log.New(io.Discard, "", 0) // machines hang up when they reboot
	server.Config.ErrorLog = forward.ErrorLog
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

// proxyTo is the only way to store.test, for those who know the login.
func proxyTo(t *testing.T, store *httptest.Server, login string) *httptest.Server {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "store.test:443" || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(login)) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", store.Listener.Addr().String())
		if err != nil {
			return
		}
		defer func() { _ = far.Close() }()
		if near, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			_, _ = io.Copy(far, near)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy
}

// countBoots is a part that adds a line to /boots at each boot, and then runs more commands.
func countBoots(commands string) string {
	return fmt.Sprintf("%q", "#cloud-boothook\n#!/bin/sh\necho >>/boots\n"+commands+"\n")
}

func multipartOf(parts ...string) string {
	return fmt.Sprintf("resource \"heat_multipart_mime\" \"web\" {\nparts = [%s]\n}", strings.Join(parts, ", "))
}

// showBoot is a deployment that prints the number of the boot that it runs in, and then runs more commands.
func showBoot(commands string) string {
	return fmt.Sprintf(`
resource "heat_software_config" "show" {
  name   = "show"
  config = %q
}
resource "heat_software_deployment" "show" {
  name      = "show"
  server_id = heat_node.web.id
  config_id = heat_software_config.show.id
  timeouts {
    create = "5m"
    update = "5m"
  }
}`, "wc -l </boots; "+commands)
}

func awaitApply(t *testing.T, apply *acctest.Process) {
	t.Helper()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "Apply complete!")
}

const (
	shown     = "heat_software_deployment.show"
	withAgent = "name = \"web\"\nagent = data.heat_agent.linux.artifact"
)

func TestAccNodeBehindAProxyOnAMachineThatReboots(t *testing.T) {
	t.Parallel()
	const password, encoded = "it's/secret", "it%27s%2Fsecret"
	project := acctest.NewProject(t)
	store, authority := privateStore(t)
	proxy := proxyTo(t, store, "web:"+password)
	proxyURL := strings.Replace(proxy.URL, "//", "//web:"+encoded+"@", 1)
	system, err := os.ReadFile("/etc/ssl/certs/ca-certificates.crt")
	acctest.Must(t, err)

	w := project.Workspace()
	// The private authority is in the system's own bundle, so only the store's certificate can point it out.
	w.WriteFile("ca.pem", string(system)+authority)
	w.Env = append(w.Env, "SSL_CERT_FILE="+w.Dir+"/ca.pem", "HTTPS_PROXY="+proxyURL, "NO_PROXY=", "no_proxy=")
	w.WriteFile("provider.tf", project.ProviderWithNodesAt("https://store.test", `cacert_file = "ca.pem"`))
	web := acctest.NodeWith(withAgent, fmt.Sprintf("environment = { HTTPS_PROXY = %q, SITE = %q }", proxyURL, `"""' $(x) \N`))
	bundle := multipartOf(countBoots("mount --bind -o ro /usr/local /usr/local"),
		fmt.Sprintf("%q", "#cloud-config\nruncmd: ['echo TIER=\\\"a b\\\" >>/etc/environment', reboot, sleep 600]"), "heat_node.web.user_data")
	w.Write(web, bundle)
	acctest.Lacks(t, w.Apply(), "may lack", encoded)
	machine := acctest.Boot(t, []byte(w.Attr("heat_multipart_mime.web", "rendered")), portOf(proxy))
	w.Write(web, bundle, showBoot(`printf '%s\n' "$TIER" "$SITE" "$https_proxy"; command -v heat-agent`))
	w.Apply()
	w.Expect(shown, "stdout", "2\na b\n"+`"""' $(x) \N`+"\n"+strings.Replace(proxy.URL, "//", "//***@", 1)+"\n/opt/bin/heat-agent\n")
	acctest.Lacks(t, machine.Shell("{ journalctl; cat /var/log/cloud-init*.log; find /etc /var/lib/cloud/instances -type f -perm -004 -exec cat {} +; } | grep -a secret || true"), encoded)

	// It is adopted anew, with neither curl nor wget, while a reboot is scheduled.
	machine.WriteFile("/root/user-data", []byte(w.Attr(acctest.WebNode, "user_data")))
	machine.Shell("rm /usr/bin/curl /opt/bin/heat-agent; shutdown -r +600; cat /root/user-data | sh")
	w.Write(web, bundle, showBoot("true"))
	apply := w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the agent holds the run back", func() bool {
		status := machine.Shell("/opt/bin/heat-agent status 2>&1 || true")
		return strings.Contains(status, "before the reboot that is scheduled") && strings.Contains(status, "Waiting:")
	})
	machine.Do("reboot")
	awaitApply(t, apply)
	w.Expect(shown, "stdout", "3\n")

	w.Write(acctest.NodeWith(withAgent, `environment = { HTTPS_PROXY = "other:3128" }`))
	w.PlanChanges("heat_node.web must be replaced", "ignore_changes")
}

func TestAccNodeOnAHardenedBusyBoxMachine(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	store, authority := privateStore(t)
	busybox := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "/bin/busybox") }))
	t.Cleanup(busybox.Close)
	w := project.Workspace()
	w.WriteFile("ca.pem", authority)
	w.WriteFile("provider.tf", project.ProviderWithNodesAt(store.URL, `cacert_file = "ca.pem"`))
	// cloud-init names its Python by path, so the one on PATH can be put out of use.
	harden := countBoots(`mount --bind -o noexec /var/lib/cloud /var/lib/cloud
		[ -e /usr/bin/curl ] || exit 0
		curl -so /usr/bin/wget ` + busybox.URL + `; chmod 755 /usr/bin/wget; rm /usr/bin/curl; ln -s /bin/false /usr/local/bin/python3`)
	// The condition leaves time for a run to start between cloud-init's end and the reboot.
	reboot := fmt.Sprintf("%q", "#cloud-config\npower_state: {mode: reboot, condition: sleep 3}")
	w.Write(acctest.NodeWith(withAgent), multipartOf(harden, "heat_node.web.user_data", reboot), showBoot("findmnt -no OPTIONS /var/lib/cloud | grep -o noexec"))
	w.Apply("-target=heat_multipart_mime.web")
	userData := w.Attr("heat_multipart_mime.web", "rendered")
	apply := w.Start("apply", "-auto-approve")
	machine := acctest.BootDebian13(t, []byte(userData), portOf(store), portOf(busybox))
	awaitApply(t, apply)
	w.Expect(shown, "stdout", "2\nnoexec\n")
	acctest.Contains(t, machine.Console(), "BusyBox wget cannot check the certificate of 127.0.0.1")
}
