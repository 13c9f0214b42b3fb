package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// transcript is a process's output, which may be read while it runs.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// launch starts any program in the sandbox. It is killed when the test ends.
func (s *sandbox) launch(stdin, program string, args ...string) *process {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p := &process{t: s.t, cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = s.dir, s.env, time.Second
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.stdout, &p.stderr
	s.t.Cleanup(cancel)
	must(s.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // The exit status is read from ProcessState.
		close(p.ended)
	}()
	s.t.Cleanup(func() {
		cancel()
		<-p.ended
	})
	return p
}

func (s *sandbox) start(args ...string) *process {
	s.t.Helper()
	return s.launch("", filepath.Join(binDir, "daybook"), args...)
}

// daybook runs a command to its end, which must be the given exit status.
func (s *sandbox) daybook(status int, args ...string) *process {
	s.t.Helper()
	return s.start(args...).exits(status)
}

// serve starts a server on free ports, and returns its address and that of its Web UI.
func (s *sandbox) serve() (p *process, address, ui string) {
	s.t.Helper()
	p = s.start("serve", "--port", "0", "--ui-port", "0")
	p.awaitText("Ready")
	p.awaitText("temporal workflow execute")
	found := regexp.MustCompile(`Temporal +(127\.0\.0\.1:\d+)\nWeb UI +(http://127\.0\.0\.1:\d+)`).FindStringSubmatch(p.stdout.String())
	if found == nil {
		s.t.Fatalf("no loopback addresses in %s", p)
	}
	return p, found[1], found[2]
}

func (p *process) String() string {
	return fmt.Sprintf("%q\nstdout:\n%sstderr:\n%s", p.cmd.Args[1:], &p.stdout, &p.stderr)
}

func (p *process) exits(status int) *process {
	p.t.Helper()
	<-p.ended
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("got %s, want exit status %d, from %s", p.cmd.ProcessState, status, p)
	}
	return p
}

func (p *process) signal(signal syscall.Signal) *process {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
	return p
}

// await returns once the condition holds, and fails if the process ends without that.
func (p *process) await(what string, condition func() bool) {
	p.t.Helper()
	for !condition() {
		select {
		case <-p.ended:
			if !condition() {
				p.t.Fatalf("%s never came from %s", what, p)
			}
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (p *process) awaitText(text string) {
	p.t.Helper()
	p.await(text, func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), text) })
}

func (p *process) has(output *transcript, texts []string) *process {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output.String(), text) {
			p.t.Errorf("%q is missing from %s", text, p)
		}
	}
	return p
}

func (p *process) prints(texts ...string) *process {
	p.t.Helper()
	return p.has(&p.stdout, texts)
}

func (p *process) remarks(texts ...string) *process {
	p.t.Helper()
	return p.has(&p.stderr, texts)
}

// day is a line of --json.
type day struct {
	Dataset      string `json:"dataset"`
	Day          string `json:"day"`
	State        string `json:"state"`
	Objects      int    `json:"objects"`
	SourceRows   int    `json:"source_rows"`
	TargetRows   int    `json:"target_rows"`
	UnparsedRows int    `json:"unparsed_rows"`
	InsertedRows int    `json:"inserted_rows"`
	Queries      int    `json:"queries"`
	BytesScanned int    `json:"bytes_scanned"`
}

func (p *process) days() (days []day) {
	p.t.Helper()
	for line := range strings.Lines(p.stdout.String()) {
		var d day
		if err := json.Unmarshal([]byte(line), &d); err != nil {
			p.t.Fatalf("%v in %s", err, p)
		}
		days = append(days, d)
	}
	return days
}

// reports checks the state of each day, in order, and returns the days' sums.
func (p *process) reports(states ...string) (sum day) {
	p.t.Helper()
	var got []string
	for _, d := range p.days() {
		got = append(got, d.State)
		sum.SourceRows += d.SourceRows
		sum.TargetRows += d.TargetRows
		sum.UnparsedRows += d.UnparsedRows
		sum.InsertedRows += d.InsertedRows
		sum.Queries += d.Queries
		sum.BytesScanned += d.BytesScanned
	}
	if fmt.Sprint(got) != fmt.Sprint(states) {
		p.t.Fatalf("got states %v, want %v, from %s", got, states, p)
	}
	return sum
}
