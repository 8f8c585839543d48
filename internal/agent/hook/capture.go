package hook

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxPipeBytes is the most that a pipe holds on Linux, and so the most that can be unread when its writer exits.
const maxPipeBytes = 1 << 20

// drainerScript waits for its input to close, and then discards both streams until their last writer is gone.
const drainerScript = `read -r _; cat <&3 & cat <&4; wait`

// capture copies a process's output until the process exits.
//
// A child that outlives the process still holds the pipes: it would block if nobody read them, and die of SIGPIPE
// if nobody held them. So a drainer process holds them from the start, and takes over when the run ends or the agent dies.
type capture struct {
	stdout, stderr stream
	// These carry no data. Closing the write end of exited ends copy; closing that of handOver sets the drainer to work.
	exited, handOver pipe
	drainer          *exec.Cmd
	copied           chan struct{}
}

type pipe struct{ read, write *os.File }

type stream struct {
	pipe
	to    io.Writer
	ended bool
}

func newCapture(stdout, stderr io.Writer) (*capture, error) {
	c := &capture{stdout: stream{to: stdout}, stderr: stream{to: stderr}, copied: make(chan struct{})}
	for _, p := range c.pipes() {
		var err error
		p.read, p.write, err = os.Pipe()
		if err != nil {
			c.close()
			return nil, err
		}
	}
	c.drainer = &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", drainerScript, "heat-agent-output"}, Dir: "/",
		Env:   []string{"PATH=" + DefaultPath + ":" + os.Getenv("PATH")},
		Stdin: c.handOver.read, ExtraFiles: []*os.File{c.stdout.read, c.stderr.read},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := c.drainer.Start(); err != nil {
		c.close()
		return nil, err
	}
	go c.copy()
	return c, nil
}

func (c *capture) pipes() []*pipe {
	return []*pipe{&c.stdout.pipe, &c.stderr.pipe, &c.exited, &c.handOver}
}

func (c *capture) close() {
	for _, p := range c.pipes() {
		_, _ = p.read.Close(), p.write.Close() // some are closed already
	}
}

// awaitEnd follows the process's exit. It reports whether its children have closed both streams too, within the limit.
func (c *capture) awaitEnd(limit time.Duration) bool {
	_, _ = c.stdout.write.Close(), c.stderr.write.Close()
	deadline := time.Now().Add(limit)
	for _, read := range []*os.File{c.stdout.read, c.stderr.read} {
		// With no events to watch, poll reports only that the last writer has gone, however much is still unread.
		hangUp := []unix.PollFd{{Fd: int32(read.Fd())}}
		left := max(time.Until(deadline), 0)
		if !poll(hangUp, int(left.Milliseconds())) {
			return false
		}
	}
	return true
}

// finish returns once all that was printed so far is copied. Nothing is copied after that.
func (c *capture) finish() {
	_, _, _ = c.stdout.write.Close(), c.stderr.write.Close(), c.exited.write.Close()
	<-c.copied
	if c.stdout.ended && c.stderr.ended {
		_ = c.drainer.Process.Kill() // no child holds the pipes
	}
	c.close()
	go func() { _ = c.drainer.Wait() }()
}

// copy serves both streams from one goroutine, so the job's writers are never called at the same time.
func (c *capture) copy() {
	defer close(c.copied)
	streams := []*stream{&c.stdout, &c.stderr}
	buffer := make([]byte, 64<<10)
	watched := []unix.PollFd{readable(c.stdout.read), readable(c.stderr.read), readable(c.exited.read)}
	for poll(watched, -1) && watched[2].Revents == 0 {
		for i, s := range streams {
			if watched[i].Revents != 0 && s.copyOnce(buffer) == 0 {
				watched[i].Fd = -1
			}
		}
	}
	for _, s := range streams {
		// The count stops a child that prints without pause from holding up the end.
		for left := maxPipeBytes; left >= 0 && !s.ended && poll([]unix.PollFd{readable(s.read)}, 0); {
			left -= s.copyOnce(buffer)
		}
	}
}

func (s *stream) copyOnce(buffer []byte) int {
	count, err := s.read.Read(buffer)
	s.ended = err != nil
	if count > 0 {
		_, _ = s.to.Write(buffer[:count]) // a full disk under the log must not stall the job
	}
	return count
}

func readable(file *os.File) unix.PollFd {
	return unix.PollFd{Fd: int32(file.Fd()), Events: unix.POLLIN}
}

func poll(watched []unix.PollFd, timeoutMillis int) bool {
	for {
		ready, err := unix.Poll(watched, timeoutMillis)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && ready > 0
		}
	}
}
