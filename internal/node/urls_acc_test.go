//go:build acceptance

package node_test

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var signedURL = regexp.MustCompile(`http://[^"\\\s']+\?(temp_url_sig=\w+(&|\\u0026)temp_url_expires=\d+|X-Amz-([^"\\\s']|\\u0026)+?Signature=\w+)`)

// send returns the status and the reply's body.
func send(t *testing.T, method, target string, header http.Header) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, target, nil)
	acctest.Must(t, err)
	maps.Copy(request.Header, header)
	reply, err := http.DefaultClient.Do(request)
	acctest.Must(t, err)
	body, err := io.ReadAll(reply.Body)
	acctest.Must(t, errors.Join(err, reply.Body.Close()))
	return reply.StatusCode, string(body)
}

// reachable follows every signed URL that a machine can find from a text. It returns them, and all that they let it read.
func reachable(t *testing.T, text string) (urls []string, read string) {
	for pending := []string{text}; len(pending) > 0; pending = pending[1:] {
		for _, url := range signedURL.FindAllString(pending[0], -1) {
			url = strings.ReplaceAll(url, `\u0026`, "&")
			if slices.Contains(urls, url) {
				continue
			}
			urls = append(urls, url)
			_, body := send(t, http.MethodGet, url, nil)
			pending = append(pending, body)
			read += body
		}
	}
	return urls, read
}

// RadosGW lets a URL for PUT copy any object of the project. That reveals no content only because nothing that a
// machine can write can be read by it.
func TestAccNodeCannotReadWhatItCanWrite(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	web, neighbour := project.NewNode("web"), project.NewNode("neighbour")
	way := project.Nodes().Channel(web.ID)
	box, inputs, err := way.Open(ctx, "site", time.Now().Add(time.Hour))
	acctest.Must(t, err)
	run := wire.Config{ID: "run", Inputs: inputs, Delivery: wire.Delivery{OneOff: true, StartBy: time.Now().Add(time.Hour)}}
	acctest.Must(t, way.AddOneOff(ctx, box, run))
	acctest.Must(t, way.Deliver(ctx, run.ID))

	known := web.UserData
	for _, grant := range acctest.Grants(t, web.AgentConfig) {
		known += " " + grant.URL
	}
	urls, _ := reachable(t, known)
	slices.Sort(urls)
	var writable, readable []string
	for _, url := range urls {
		readStatus, _ := send(t, http.MethodGet, url, nil)
		writeStatus, _ := send(t, http.MethodPut, url, nil)
		if readStatus != acctest.Refusal() {
			readable = append(readable, objectOf(url))
		}
		if writeStatus != acctest.Refusal() {
			writable = append(writable, url)
		}
	}
	// On S3 an object may have two URLs, one of them from the ticket.
	writable = slices.CompactFunc(writable, func(a, b string) bool { return objectOf(a) == objectOf(b) })
	readable = slices.Compact(readable)
	if len(writable) != 3 || len(readable) != 3 {
		t.Fatalf("a machine writes %d objects, want status, progress and result. It reads %v", len(writable), readable)
	}

	for _, url := range writable {
		if slices.Contains(readable, objectOf(url)) {
			t.Errorf("%s can be written and read", objectOf(url))
		}
	}
	if acctest.Has(acctest.S3) { // it has other headers for a copy, and a test of its own for them
		return
	}

	record, err := project.Swift.GetObject(ctx, neighbour.Container(), "node", 1<<20, "")
	acctest.Must(t, err)
	source := neighbour.Container() + "/node"
	for _, url := range writable {
		// A copy of a part would give the content away through the ETag, which a URL for PUT can read.
		send(t, http.MethodPut, url, http.Header{"X-Copy-From": {source}, "Range": {"bytes=0-0"}})
		const emptyETag = "d41d8cd98f00b204e9800998ecf8427e"
		want := emptyETag
		if acctest.OnRadosGW() {
			want = record.ETag
		}
		if got := acctest.Signed(t, http.MethodHead, url, "").Header.Get("Etag"); got != want {
			t.Errorf("after a copy, %s has the ETag %s, want %s", objectOf(url), got, want)
		}
		if status, _ := send(t, http.MethodPut, url, http.Header{"X-Object-Manifest": {source}}); status != http.StatusBadRequest {
			t.Errorf("a manifest in %s gives status %d", objectOf(url), status)
		}
		if status, _ := send(t, "COPY", url, http.Header{"Destination": {web.Container() + "/document"}}); status != acctest.Refusal() {
			t.Errorf("a copy of %s to the document gives status %d", objectOf(url), status)
		}
	}

	t.Log("the provider passes nothing of the copies on")
	acctest.Must(t, way.Publish(ctx))
	_, read := reachable(t, web.UserData)
	acctest.Contains(t, read, web.ID)
	acctest.Lacks(t, read, neighbour.ID)
}

func objectOf(url string) string {
	path, _, _ := strings.Cut(url, "?")
	return path
}
