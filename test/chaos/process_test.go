//go:build rig

package chaos

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// A process is killed when its context ends. All its output goes to one file.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

func launch(ctx context.Context, t *testing.T, logPath string, env []string, program string, args ...string) (*process, error) {
	output, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }() // The child has its own descriptor.
	p := &process{cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = filepath.Dir(logPath), output, output
	p.cmd.Env = append([]string{"HOME=" + p.cmd.Dir, "TEMPORAL_VERSION_CHECK_DISABLED=1", "GOGC=300"}, env...)
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // The exit status is read from ProcessState.
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func program(name string) string { return filepath.Join(os.Getenv("DAYBOOK_BIN_DIR"), name) }

func temporalCLI() string { return os.Getenv("RIG_TEMPORAL") }

// A server is the temporal CLI's development server.
type server struct {
	t       *testing.T
	dir     string
	port    int
	store   []string
	process *process
	client  client.Client
}

// onDisk are the flags of a server whose state outlives it.
var onDisk = []string{"--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL"}

// startServer keeps the state in memory, unless store says otherwise.
func startServer(t *testing.T, store ...string) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &server{t: t, dir: t.TempDir(), store: store, port: listener.Addr().(*net.TCPAddr).Port}
	must(t, listener.Close())
	s.client, err = client.NewLazyClient(client.Options{HostPort: s.address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	must(t, err)
	t.Cleanup(s.client.Close)
	must(t, s.start(t.Context()))
	return s
}

func (s *server) address() string { return "127.0.0.1:" + strconv.Itoa(s.port) }

func (s *server) start(ctx context.Context) (err error) {
	logPath := filepath.Join(s.dir, "server.log")
	args := []string{
		"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(s.port),
		"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1", "--dynamic-config-value", "matching.numTaskqueueWritePartitions=1",
	}
	s.process, err = launch(ctx, s.t, logPath, nil, temporalCLI(), append(args, s.store...)...)
	if err != nil {
		return err
	}
	for {
		_, err := s.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: client.DefaultNamespace})
		if err == nil {
			return nil
		}
		select {
		case <-s.process.ended:
			output, _ := os.ReadFile(logPath)
			return fmt.Errorf("the Temporal server ended: %w\n%s", err, output)
		case <-time.After(tick):
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
