package quickack

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/sys/unix"
)

// startServer answers as RadosGW does: headers and body apart, with Nagle's algorithm on.
func startServer(t testing.TB) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "4")
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, "body")
	}))
	server.Config.ConnState = func(accepted net.Conn, state http.ConnState) {
		if state == http.StateNew {
			_ = accepted.(*net.TCPConn).SetNoDelay(false)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachWriteEndsTheDelayOfAcknowledgements(t *testing.T) {
	dial := Wrap(new(net.Dialer).DialContext)
	made, err := dial(t.Context(), "tcp", startServer(t).Listener.Addr().String())
	must(t, err)
	defer made.Close()
	must(t, made.(conn).socket.Control(func(fd uintptr) {
		for _, piece := range []string{"GET ", "/ "} {
			must(t, unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 0))
			_, err := io.WriteString(made, piece)
			must(t, err)
			quick, err := unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK)
			must(t, err)
			if quick != 1 {
				t.Errorf("acknowledgements are still delayed after %q", piece)
			}
		}
	}))
}

func BenchmarkSmallGet(b *testing.B) {
	plain := new(net.Dialer).DialContext
	for name, dial := range map[string]DialFunc{"plain": plain, "quick": Wrap(plain)} {
		b.Run(name, func(b *testing.B) {
			server := startServer(b)
			client := http.Client{Transport: &http.Transport{DialContext: dial}}
			for b.Loop() {
				response, err := client.Get(server.URL)
				must(b, err)
				_, err = io.Copy(io.Discard, response.Body)
				must(b, err)
				response.Body.Close()
			}
		})
	}
}
